"""What a column's name says about splitting by it."""

import re

from stackviz.data.names import words_of

_ENTITY = re.compile(
    "(patient|person|people|subject|subj|participant|respondent|volunteer|individual|user|customer|cust|client|member|"
    "employee|worker|student|pupil|child|player|athlete|driver|speaker|writer|author|donor|borrower|household|family|"
    "account|animal|mouse|rat|cow|dog|bird|specimen|device|sensor|machine|engine|vehicle|unit|serial|meter|session|"
    "recording|encounter|admission|case|trip|item|company|firm|entity|pid|uid|mrn)(id)?"
)
_ATTRIBUTE = re.compile(
    "(town|city|village|county|state|province|region|country|nation|nationality|district|borough|area|zone|zip|zipcode|"
    "postcode|postal|neighbou?rhood|suburb|location|place|plan|tariff|tier|type|category|class|kind|brand|make|model|"
    "product|channel|department|occupation|job|industry|sector|language|colou?r|status|level|grade|store|shop|branch|"
    "age|year|month|weekday|hour)(id)?"
)
_CLOCK = re.compile("time|timestamp|ts|datetime|date|epoch|unix|unixtime|day|week|period|step")
_SUFFIX = re.compile(r"id|uuid|guid|no|nr|num|number|code|name|key|ref|identifier|hash|index|\d+")
_BIRTH = re.compile("birth|birthdate|birthday|dateofbirth|born|dob")


def names_an_entity(name: str, holds_numbers: bool) -> bool:
    """Whether the name is that of a person, a device or the like.

    >>> [names_an_entity(name, True) for name in ("Device No", "user_id", "years_at_company", "patient_age")]
    [True, True, False, False]
    """
    head = _head_word(name)
    if not _ENTITY.fullmatch(head):
        return False
    words = words_of(name)
    is_qualified = words[0] != head and words[-1] == head
    return not (is_qualified and holds_numbers)


def names_an_attribute(name: str) -> bool:
    """Whether the name is that of something which new rows will share with old ones, such as a town or a plan."""
    head = _head_word(name)
    return bool(_ATTRIBUTE.fullmatch(head) or _CLOCK.fullmatch(head))


def names_a_clock(name: str) -> bool:
    """Whether numbers under this name may tell the time: 'timestamp' and 'day_no', but not 'delivery_time'."""
    words = _telling_words(name)
    return bool(words) and all(_CLOCK.fullmatch(word) for word in words)


def names_a_birth_date(name: str) -> bool:
    """Whether dates under this name stand for an age."""
    return any(_BIRTH.fullmatch(word) for word in words_of(name))


def _telling_words(name: str) -> list[str]:
    return [word for word in words_of(name) if not _SUFFIX.fullmatch(word)]


def _head_word(name: str) -> str:
    """What a name is about: 'patient' for 'PatientID' and 'id_patient', but 'age' for 'patient_age'."""
    words = _telling_words(name)
    return words[-1] if words else ""
