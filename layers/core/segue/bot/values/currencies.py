"""The signs and words for currencies, and which ISO code each means in a given shop."""

import re

from segue.bot.values.mention import Locale, Refused
from segue.bot.values.regions import region_of

# ISO codes that are also English words or names, such as ALL and TRY, are left out.
_CODES = (
    "aed|ars|aud|bdt|bhd|brl|cad|chf|clp|cny|crc|czk|dkk|egp|eur|gbp|ghs|hkd|huf|idr|ils|inr|isk|jod|jpy|kes|krw|kwd"
    "|kzt|lkr|mxn|myr|ngn|nok|npr|nzd|omr|php|pkr|pln|qar|sar|sek|sgd|thb|twd|uah|usd|vnd|zar"
)
_NAMES = {
    "USD": r"us ?\$|(?:us|u\.s\.|american) dollars?|美元|美金|美刀",
    "CAD": r"ca? ?\$|canadian dollars?|加元|加币",
    "AUD": r"a\$|au ?\$|(?:australian|aussie) dollars?|澳元|澳币",
    "NZD": r"nz ?\$|(?:nz|new zealand) dollars?|纽币|纽元",
    "HKD": r"hk ?\$|(?:hk|hong kong) dollars?|港币|港元",
    "SGD": r"sg?\$|singapore dollars?|新加坡元|新币",
    "TWD": r"nt ?\$|ntd|(?:new )?taiwan dollars?|新?台币",
    "MXN": r"me?x ?\$|mexican pesos?",
    "BRL": r"r\$|reais",
    "EUR": r"€|euros?|欧元|欧",
    "GBP": r"£|(?:british )?pounds?(?: sterling)?|quid|英镑|镑",
    "CNY": r"rmb|renminbi|(?:chinese )?yuan|kuai|人民币",
    "JPY": r"(?:japanese )?yen|日元|日圆|日币|円",
    "KRW": r"₩|(?:korean )?won(?!'| ?[\d$£€a-z])|韩元|韩币",
    "INR": r"₹|indian rupees?",
    "CHF": r"swiss francs?|瑞士法郎",
    "THB": r"฿|baht|泰铢",
    "MYR": r"ringgit|令吉|马币",
    "RUB": r"₽|ro?ubles?|卢布",
    "TRY": r"₺|turkish lira",
    "MOP": r"patacas?|澳门元",
    "VND": "₫",
    "PHP": "₱",
    "NGN": "₦|naira",
}
# A name that several currencies share means the shop's currency, if that is one of them.
_SHARED = {
    r"\$|dollars?|bucks?|刀": "USD CAD AUD NZD HKD SGD TWD",
    r"\$|pesos?": "MXN ARS CLP COP",
    "pesos?": "PHP",
    "¥": "CNY JPY",
    "块钱?|[元圆]|毛钱?|角钱?": "CNY TWD HKD MOP SGD MYR",
    r"£|pounds?": "EGP",
    r"rupees?|rs\.?|卢比": "INR PKR LKR NPR",
    r"kr|kron(?:a|e|or|er)": "SEK NOK DKK ISK",
    r"francs?|法郎": "CHF",
}
_CENTS = {"cents?|¢": "USD CAD AUD NZD HKD SGD EUR", "pence|p": "GBP", "美分": "USD", "分钱": "CNY"}
# Takes the place of the shop's own code, which may be one that is not listed here.
_OWN_CODE = "¤¤¤"
_ALL_NAMES = "|".join([*_NAMES.values(), *_SHARED])
CURRENCY = (
    rf"(?<![a-z])(?:(?:{_CODES})(?: ?\$)?|{_ALL_NAMES})(?:(?<![a-z])|(?![a-z]))"
    rf"|[$£€¥]|{_OWN_CODE}"
)


def mark_own_code(text: str, original: str, locale: Locale) -> str:
    """Makes `CURRENCY` match the shop's own code in the folded `text`, wherever it was typed in capitals."""
    for found in re.finditer(rf"(?<![A-Za-z]){locale.currency}(?![A-Za-z]| ?\$)", original) if locale.currency else ():
        text = text[: found.start()] + _OWN_CODE + text[found.end() :]
    return text


def currency_code(names: list[str], locale: Locale) -> str:
    """The currency of an amount that has these signs and words around it, such as "$" and "cad"."""
    exact = {code for name in names if (code := _exact_code(name, locale))}
    shared = [name for name in names if not _exact_code(name, locale)]
    if len(exact) == 1 and all(name in "元圆块" or _can_mean(name, *exact) for name in shared):
        return exact.pop()
    if not exact and locale.currency and all(_can_mean(name, locale.currency) for name in shared):
        return locale.currency
    # 元 is the yuan, except where the local money has the same name. 块 is also said for any local money.
    is_yuan = {"元", "圆"} & set(shared) or (not locale.currency and any(name[0] in "块毛角" for name in shared))
    is_elsewhere = region_of(locale) in ("TW", "HK", "MO", "SG", "MY")
    if not exact and is_yuan and not is_elsewhere and all(_can_mean(name, "CNY") for name in shared):
        return "CNY"
    raise Refused("which_currency")


def is_currency_code(code: str, locale: Locale) -> bool:
    return code == locale.currency or code in _NAMES or code.lower() in _CODES.split("|")


def _exact_code(name: str, locale: Locale) -> str | None:
    if name == _OWN_CODE:
        return locale.currency
    if is_currency_code(code := name.rstrip(" $").upper(), locale):
        return code
    if locale.currency and _can_mean(name, locale.currency):
        return None
    return next((code for code, names in _NAMES.items() if re.fullmatch(names, name)), None)


def _can_mean(name: str, code: str) -> bool:
    return any(code in codes.split() and re.fullmatch(names, name) for names, codes in (_SHARED | _CENTS).items())
