"""What every layer needs from the machine: errors, files, the terminal and threads."""
