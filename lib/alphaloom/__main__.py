from alphaloom.stages.cli import main

main()
