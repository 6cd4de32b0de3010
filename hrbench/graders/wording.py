"""Prose handling for the choice and math readers: typography, Chinese, and how firmly a clause asserts."""

import re
from enum import IntEnum

HAN = r"[\u3400-\u9fff]"
CHARACTERS = str.maketrans(
    {chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}
    | dict.fromkeys("\xa0\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000", " ")
    | dict.fromkeys("\u200b\u200c\u200d\u2060\ufeff\r", "")
    | dict.fromkeys("\u2010\u2011\u2012\u2212", "-")
    | {"\u3002": ". ", "\uff0c": ", ", "\u3001": ", ", "\u2019": "'", "\u3010": " ", "\u3011": ": "}
)
# These two start with their rare characters, so that a search skips the rest of a long text.
UNUSUAL = re.compile(f"[{''.join(map(chr, CHARACTERS))}]")
DIGIT_GAP = re.compile(
    r"[\xa0\u2007\u2009\u200a\u202f](?:(?<=\d.)(?=\d{3}(?!\d))|(?<=\.\d{3}[\u2009\u202f])(?=\d))"
)
# The words that carry an answer, deny it or doubt it. Of two that start alike, the longer comes first.
CHINESE = {
    r"(?:最[终終后後]|正[确確])的?(?:答案|[结結]果)": "final answer",
    r"正[确確]的?(?:[选選][项項])?(?=[是为為:])": "correct option",
    r"答案|答(?=:)": "answer",
    r"(?:不正[确確]|[错錯][误誤])的(?:[选選][项項]|[说說]法)?[是为為]": "the false one is",
    r"不正[确確]|[错錯][误誤]?|不[对對]|不符合": "is wrong",
    r"是正[确確]的(?![答选選])|正[确確]|符合[题題]意": "is correct.",
    r"不[能应應该該可会會]{0,2}[选選][择擇]?|[误誤][选選]": "not",
    r"不[是为為等能确確会會]|[并並]非|排除|[没沒]有?|[无無]法": "not",
    r"(?<=[A-J])[选選]?[项項]": "",
    r"[选選][项項]": "option",
    r"(?:分析|看|[检檢]查|考[虑慮])(?=[选選][项項]|[A-J])": "consider",
    r"是否": "whether",
    r"[选選][择擇]?(?:[选選][项項])?(?=[\s:*$(]{0,6}(?:[A-J](?![a-z])|\\))": "I choose",
    r"如果|假如|假[设設]|[倘]?若(?!干)|要是": "if",
    r"否[则則]": "otherwise",
    r"可能(?!的|性|值)|也[许許]": "maybe",
    r"至少|至多|[大小多少][于於]|以[上下]": "at least",
    r"等等|更正|重新": "wait",
    r"因[为為]": "because",
    r"我[认認][为為]是": "I choose",
    r"所以|因此|故|[综綜]上(?:所述)?": "so",
    r"或者?": "or",
    r"(?<!总|總|之|的)(?:以及|和|[与與])(?![是为為等])": "and",
    r"(?:[应應][该該]?|就)?[是为為]|等[于於]|得到?|共?有|即": "is",
    r"[负負](?=\d)": "negative",
    r"倍(?=根|\d)|乘以?": "times",
    r"根[号號]": "sqrt",
    # Any of these makes another value of the number before it.
    r"的(?:平方|立方|一半|\d{1,9}次方)": "squared",
    r"[万萬亿億]|[千百](?![米克])": "thousand",
}
# Each starts with a Han character. Saying so once spares the rest of a text from trying them all.
GLOSSARY = re.compile(f"(?={HAN})(?:" + "|".join(f"({words})" for words in CHINESE) + ")")
ENGLISH = list(CHINESE.values())

REACH = 300
CLAUSE_END = re.compile(r"[.!?;]\W{0,3}\s|\n|, (?=but|(?:al)?though|whereas|while)", re.IGNORECASE)
CONDITION = re.compile(
    r"\b(?:if(?! I (?:had to|have to|must))|unless|suppos(?:e|ing)|otherwise)\b"
    r"|^\W*(?:had|were|should(?! be))\b",
    re.IGNORECASE,
)
# As in "the answer is C only if", from where the answer starts.
LATE_CONDITION = re.compile(r" ?(?:\(\w\)|\w*)(?: only)? if (?!I\b)")
NAMES_ANSWER = re.compile(
    r"\b(?:answer(?: choice| option)?|option|choice)(?P<whose> (?:to|for|among|from|here)\b[^.:\n]{0,60}?)?"
    r"(?:(?P<verb> is| was| (?:\w+ ){1,2}be)\b| ?:)\W*(?:answer=)?$",
    re.IGNORECASE,
)
# A reply's own answer is "the answer", with only such words between. Any other marks someone else's.
OWN_WORDS = re.compile(
    r"(?:\b(?:definitive|correct\w*|right|final|best|closest|nearest|most|more|likely|probable"
    r"|appropriate|accurate|plausible|reasonable|suitable|logical|fitting|matching|exact|precise|actual|real"
    r"|true|proper|valid|intended|expected|required|desired|selected|chosen|revised|updated|new|short|only"
    r"|simplified|numerical|approximate|rounded|overall|total|complete|single|possible|available"
    r"|consistent|defensible|sensible|safest|strongest|simplest|direct|comprehensive|accepted|and),? )*$",
    re.IGNORECASE,
)
# The reply's own answer also opens its clause, or follows a circumstance or words that conclude.
OPENS = re.compile(
    r"(?:^|[^a-z' -]|\W-|\b(?:so|thus|therefore|hence|then|and|but|now|because|since|is|why)) *$",
    re.IGNORECASE,
)
OWN_LEAD = re.compile(
    r"\b(?:\w+ly|(?:I|we)\b.*|(?:show|mean|give|make|impl|confirm|follow|suggest|indicat|seem|appear|clear)\w*)"
    r"(?: that)? $|(?:^|, )\W*(?:in|for|at|on|by|from|after|with\w*|under|when|if|unless|otherwise|\w+ing)\b"
    r"[^,]*$",
    re.IGNORECASE,
)
UNREAL = re.compile(r"(?:\b(?:would|could|might)|'d)\b[^,]{0,50}$", re.IGNORECASE)
CONCLUDES = re.compile(
    r"\W*(?:so|thus|therefore|hence|I|my|answer|the (?:\w+ ){0,2}(?:answer|option|choice))\b", re.IGNORECASE
)
CIRCUMSTANCE = re.compile(
    r"\W*(?:(?:note|but|however)\W+(?:that )?)?(?:in|for|at|with|without|under|when|assuming|ignoring"
    r"|neglecting|according)\b"
    r"(?!.*\b(?:conclusion|summary|short|fact|this|that|these|our|given|final|question|problem|so|thus"
    r"|therefore)\b)",
    re.IGNORECASE,
)
DISOWNED = re.compile(
    r"(?:\b(?:if|whether|suppose|assume|assuming|unless)|(?:\bnot|n't) (?:true|think|sure|believe|mean)"
    r"|\btempt(?:ed|ing) to \w+)"
    r"(?: that)?(?: the| my)?(?: correct| right| final)? +$",
    re.IGNORECASE,
)
RETRACTION = re.compile(
    r"\b(?:wait|sorry|oops|correction|(?:my|made an?) (?:mistake|error)|on (?:reflection|second thoughts?)"
    r"|(?:that|this|I)(?: is|'s| was) (?:wrong|incorrect|not right)|reconsider\w*|re-?check\w*)\b"
    r"|(?:^|[.!?,] )(?:but )?(?:actually\b|no[,.])",
    re.IGNORECASE | re.MULTILINE,
)


class Stance(IntEnum):
    SUPPOSED = 0
    """The answer is to a hypothetical case: "if it were cold, the answer would be A"."""
    MENTIONED = 1
    """The answer is someone else's: "the popular answer is A", or "some say the answer is A"."""
    QUALIFIED = 2
    """The answer depends on a circumstance that may be the question's: "for a gas it would be A"."""
    ASSERTED = 3


def plain_prose(text: str) -> str:
    """Normalises spaces and punctuation, and translates the Chinese words that state an answer."""
    if text.isascii():
        return text.replace("\r", "")
    text = UNUSUAL.sub(lambda found: found[0].translate(CHARACTERS), DIGIT_GAP.sub("", text))
    if not re.search(HAN, text):
        return text
    text = re.sub(r"(?<!\d)(\d++)分之(\d+)", r"\2/\1", text)
    text = GLOSSARY.sub(lambda words: f" {ENGLISH[(words.lastindex or 1) - 1]} ", text)
    return re.sub(r" {2,}", " ", re.sub(rf"{HAN}+", r" \g<0> ", text)).replace(" .", ".").replace(" ,", ",")


def stance(text: str, start: int, end: int) -> Stance:
    """How firmly the clause around `text[start:end]` asserts the answer that follows that span."""
    if DISOWNED.search(text[max(0, start - 50) : start]):
        return Stance.SUPPOSED
    before = CLAUSE_END.split(text[max(0, start - REACH) : start])[-1] + text[start:end]
    after = CLAUSE_END.split(text[end : end + REACH], maxsplit=1)[0]
    return min(_ownership(before.replace("*", "")), _commitment(before, after))


def _ownership(clause: str) -> Stance:
    """Whether the answer that a clause leads up to is the reply's own."""
    if not (named := NAMES_ANSWER.search(clause)):
        return Stance.ASSERTED
    words = clause[: named.start()]
    rest = OWN_WORDS.sub("", words)
    lead = re.sub(r"(?i)\b(?:the|my|our) $", "", rest)
    # A capital opens a sentence also where the one before it has no full stop, but not in a heading.
    opens = clause[len(lead)].isupper() and not re.search(r"\b[A-Z][a-z]+ $", lead)
    firm = not named["verb"] or re.search(r"(?i)\b(?:my|our|final) ", words[len(lead) :])
    if not (opens or OPENS.search(lead) or (lead != rest and (firm or OWN_LEAD.search(lead)))):
        return Stance.MENTIONED
    # "The answer from the textbook" or "for a gas" may not be the one to this question.
    general = re.search(r"question|problem|option|choice|list|th[ie]s|here|^$", named["whose"] or "")
    return Stance.ASSERTED if general else Stance.QUALIFIED


def _commitment(before: str, after: str) -> Stance:
    if UNREAL.search(before):
        if CONDITION.search(before) or re.search(r"\bif\b|\bhad\b", after):
            # "If we take g as 10" may be how the model solves the question itself.
            return (
                Stance.QUALIFIED
                if re.search(r"\b[Ii]f we (?!had|were|\w+ed\b)", before + after)
                else Stance.SUPPOSED
            )
        return Stance.ASSERTED if CONCLUDES.match(before) else Stance.QUALIFIED
    qualified = CONDITION.search(before) or CIRCUMSTANCE.match(before) or LATE_CONDITION.match(after)
    return Stance.QUALIFIED if qualified else Stance.ASSERTED
