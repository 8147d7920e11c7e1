"""The headers that vendors use for each of our columns.

Letter case, spaces and punctuation are ignored. Where a file has two spellings of a column, the earlier one wins.
"""

# One string for each vendor or language, with spaces between its spellings.
_SPELLINGS = {
    "date": (
        "trade_date trading_date datetime timestamp day time 日期 交易日期 时间 日付",
        "dates trade_dt trddt traddt date1 datadate dlycaldt unix t 날짜 일자",
    ),
    "symbol": (
        "ticker ts_code code stock_code instrument order_book_id 股票代码 证券代码 代码",
        "s_info_windcode wind_code stkcd tckrsymb security permno gvkey 티커 종목코드 證券代號 股票代號",
    ),
    "name": ("stock asset 名称",),
    "open": ("open_price 开盘 开盘价 始値", "s_dq_open opnprc opnpric px_open openprc prcod o 시가 開盤價"),
    "high": ("high_price 最高 最高价 高値", "s_dq_high hiprc hghpric px_high askhi prchd h 고가 最高價"),
    "low": ("low_price 最低 最低价 安値", "s_dq_low loprc lwpric px_low bidlo prcld l 저가 最低價"),
    "close": (
        "close/last close_price last 收盘 收盘价 終値",
        "s_dq_close clsprc clspric px_last last_price prc prccd c price 종가 收盤價",
    ),
    "volume": (
        "vol 成交量 成交量(手) 成交量(股) 出来高",
        "s_dq_volume dnshrtrd px_volume cshtrd vo v 거래량 成交股數 trading_volume",
        "tottrdqty ttl_trd_qnty ttltradgvol total_traded_quantity",
    ),
    "amount": (
        "trading_value turnover_value total_turnover money 成交额 成交金额 成交额(元) 成交额(千元)",
        "amt s_dq_amount dnvaltrd tottrdval ttltrfval va 거래대금 成交金額 trading_money 成交额(万元)",
    ),
    "vwap": ("avg avg_price average_price s_dq_avgprice vw",),
    "adj_factor": ("factor 复权因子", "adjustment_factor s_dq_adjfactor cfacpr ajexdi"),
    "adj_close": ("adjusted_close", "closeadj adjustment_close adjc adjprcwd s_dq_adjclose"),
    "pre_close": ("prev_close previous_close 前收盘 前收盘价 昨收", "s_dq_preclose precloseprice prvsclsgpric"),
    "raw_close": ("closeunadj unadjusted_close unadj_close close_unadjusted close_raw",),
    "dividend": ("dividends divcash dividend_amount cash_dividend ex_dividend divamt",),
    "split": ("splits stock_splits stock_split split_factor split_coefficient split_ratio",),
    "limit_up": ("up_limit high_limit upper_limit 涨停价", "s_dq_limit ul"),
    "limit_down": ("down_limit low_limit lower_limit under_limit 跌停价", "s_dq_stopping ll"),
    "is_st": ("st",),
    "start": ("start_date from in_date 纳入日期", "s_con_indate"),
    "end": ("end_date to out_date 剔除日期", "s_con_outdate thru"),
    "announced": (
        "f_ann_date actual_ann_dt ann_date ann_dt announcement_date announce_date announced_date pub_date publish_date",
        "published filing_date filed datekey rdq disclosed_date 实际公告日期 公告日期 公告日 披露日期 最新公告日期",
    ),
    "period": (
        "period_end period_end_date end_date report_period fiscal_period fiscal_date_ending stat_date calendardate",
        "datadate 报告期 截止日期",
    ),
    "sector": ("industry gics_sector 行业",),
    "industry": ("gics_industry",),
    "subindustry": ("gics_sub_industry",),
    "score": ("signal pred prediction",),
    "weight": ("i_weight target_weight 权重 权重(%) is_member in_index",),
    "series": ("sctysrs",),
    "return": ("delisting_return dlret delret ret",),
    "turnover_rate": ("turn 换手率",),
    "market_value": ("total_mv market_cap 总市值",),
}
ALIASES = {column: " ".join(groups).split() for column, groups in _SPELLINGS.items()}
