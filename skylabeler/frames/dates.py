"""What counts as a date, whatever the language of the user's system.

Qt takes on the system's locale, and `strptime` would then know neither "Oct" nor "PM".
"""

YEARS = range(1971, 2100)  # a clock that was never set says 1970

_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)


def month_number(text: str) -> int:
    """From `06`, `Jun` or `JUNE`. Raises ValueError for another word."""
    if text.isdigit():
        return int(text)
    return [month.startswith(text.lower()) for month in _MONTHS].index(True) + 1


def hour_of_day(hour: int, half: str | None) -> int:
    """`half` is "am" or "pm", in either case, if the clock has one."""
    return hour % 12 + 12 * (half.lower() == "pm") if half and hour <= 12 else hour
