"""How pages name a currency, as patterns that both Python and DuckDB read."""

CURRENCY_SIGN = "[$¢-¥\u058f\u060b\u09f3\u0e3f\u17db\u20a0-\u20c0\ufdfc\uff04\uffe0\uffe1\uffe5\uffe6]"
_CODES = "USD|EUR|GBP|CHF|CAD|AUD|NZD|JPY|CNY|INR|[SNDC][EOKZ]K|PLN|kr|Ft|lei|TL"
CURRENCY = rf"(?:{CURRENCY_SIGN}|\b(?:{_CODES})\b|zł|Kč|元|円|원)"
