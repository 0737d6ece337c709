"""Reads email addresses with email-validator, and phone numbers with phonenumbers. Neither uses the network."""

import re
from functools import partial

from segue.bot.values.mention import Locale, Mention, Refused
from segue.bot.values.regions import region_of
from segue.bot.values.spans import after, before, is_in_code, pattern, scan

# Accented letters are matched, so that "josé@example.com" is refused as a whole and never cut.
_LETTER = r"\w\u00c0-\u052f"
_EMAIL = (
    rf"(?<![{_LETTER}+%*-])[{_LETTER}*][{_LETTER}.+%'*&=-]*+"
    rf"@[{_LETTER}@*-]+(?:(?:\.\.?|。(?=com|cn|net|org))[{_LETTER}@*-]+)*"
)
_PHONE = r"(?:\(?\+ ?|\()?\d(?:[ .()-]{0,3}\d)*+(?P<extension>,? ?(?:ext\.?|extension|x|转|分机) ?\d+)?"
_DATE_OR_AMOUNT = r"\d{4}([-.])\d\d?\1\d\d?|\d\d?([-.])\d\d?\2\d{4}|\d+\.\d\d?|\d{1,3}(?:\.\d{1,3}){3}"
_SPOKEN_DIGITS = str.maketrans("零幺一二三四五六七八九", "01123456789")
_MIN_DIGITS, _MAX_DIGITS = 7, 15


def scan_emails(text: str, original: str) -> list[Mention]:
    """`original` is the text before it was folded, because the part before @ keeps its capitals."""
    return scan(text, [(_EMAIL, partial(_read_email, original))])


def scan_phones(text: str, locale: Locale) -> list[Mention]:
    text = pattern("[零幺一二三四五六七八九]{7,}").sub(lambda run: run[0].translate(_SPOKEN_DIGITS), text)
    return scan(text, [(_PHONE, partial(_read_phone, region_of(locale)))])


def _read_email(original: str, found: re.Match[str]) -> str:
    from email_validator import EmailNotValidError, validate_email

    typed = original[found.start() : found.end()]
    address = "".join(plain.upper() if raw.isupper() else plain for raw, plain in zip(typed, found[0], strict=True))
    if "*" in address or before(r"\w[!#$/^`{|}~]", found.string, found.start()):
        raise Refused("invalid")
    try:
        return validate_email(address.replace("。", "."), check_deliverability=False, allow_smtputf8=False).normalized
    except EmailNotValidError as error:
        raise Refused("invalid") from error


def _read_phone(region: str | None, found: re.Match[str]) -> str | None:
    import phonenumbers

    text, typed = found.string, found[0]
    digits = pattern(r"\D").sub("", typed)
    is_amount = before("[$£€¥] ?", text, found.start()) or after(r" ?[元块%]|[:,]\d", text, found.end())
    is_code = is_in_code(text, *found.span()) and not before(r"\b(?:tel|no)\.? ?", text, found.start())
    if len(digits) < _MIN_DIGITS - 2 or is_amount or is_code or pattern(_DATE_OR_AMOUNT).fullmatch(typed):
        return None
    if found["extension"]:  # E.164 has no place for it, and without it the number reaches someone else.
        raise Refused("unclear")
    if len(digits) < _MIN_DIGITS or len(digits.lstrip("0")) > _MAX_DIGITS or len(set(digits)) == 1:
        raise Refused("invalid")
    if "+" not in typed and not region:
        return digits
    try:
        number = phonenumbers.parse(typed, region)
    except phonenumbers.NumberParseException as error:
        raise Refused("invalid") from error
    if not phonenumbers.is_valid_number(number):
        raise Refused("invalid")
    return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)
