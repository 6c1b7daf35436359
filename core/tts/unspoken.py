"""What is written in a line but is not for saying, in any language: labels, emoji and marks of emphasis."""

import re
import unicodedata

import regex

from commentary_studio.core.formats.speaker_labels import turns_in

_PLAIN = re.compile(r"(?![-'])[\w .,!?;'’\"-]*")
_PICTURES = regex.compile(
    r"(?V1)(?:[[\p{Extended_Pictographic}\p{So}\p{Emoji_Modifier}\u2190-\u21ff•¶]--[°℃℉№♯♭]]"
    r"[\u200d\ufe0e\ufe0f\U000e0020-\U000e007f]*)+|[\ufe0e\ufe0f\u20e3]+"
    r"|(?<!\S)(?:[:;]['-]?(?:\)+|\(+|[DPp])|<3|\^_*\^)(?![^\s.,!?])"
)
# SoccerNet's captions have these in place of names, and their sentences need them.
_STAND_IN = re.compile(r"\[(PLAYER|TEAM|COACH|REFEREE)\](?!:)")
_BRACKETED = re.compile(r"[\[［【]{1,3}[^\[\]［］【】]*[\]］】]+")
_ASIDE = re.compile(r"[(（]([^()（）]{2,60})[)）]:?|(?<![\w*])\*([^*\n]{2,40})\*(?![\w*])")
_SOUND = re.compile(
    r"applau(?:se|ds?|ding)|laughter|music|silence|inaudible|indistinct(?:ly)?|crosstalk|static|gunfire|thunder|"
    r"footsteps|gunshots?|explosions?|sirens?|throat|continues|language|v\.?o|o\.s|off-?screen|voice-?over|"
    r"(?:laugh|sigh|gasp|groan|grunt|cough|scream|shout|whisper|cheer|chant|sing|pant|moan|bark|ring|knock|creak|roar|"
    r"beep|honk|crash|bang|click|scoff|sniff|yawn|yell|growl|howl|chirp|murmur|mutter|chatter|speak|buzz)(?:e?s|ing)?|"
    r"(?:chuckl|giggl|whistl|sneez|snor|exhal|inhal|rumbl|sniffl|mumbl|breath)(?:es|ing)|"
    r"(?:sob|slam|clap|hum)(?:s|[bmp]ing)|cries|crying|playing"
)
_STARTS_A_REMARK = re.compile(r"(?i)(?:and|or|but|not|for|with|to|so|if|as|at|of|by|yes|no|I|we|you|he|she|it|they)\b")
_MOST_LABEL_WORDS = 5
_TURN = re.compile(r"(?m)(?:^|(?<=[.!?…] ))[ \t]*(?:>>+|[-–—‐](?![\d.$£€]))[ \t]*|>>+|^> ")
_LABEL = regex.compile(
    r"(?m)(?:^|(?<=[.!?…] ))[ \t]*(\p{L}[\p{L}\p{M}.'’-]{0,30}(?: (?:[\p{L}\p{M}.'’&-]{1,30}|#?\d{1,2})){0,2}?"
    r"(?:_?\d{1,2})?)(?: ?\([^()\n]{1,30}\))? {0,2}(?::(?![\d/])|：)(?!\s*\d+(?: ?[-–:] ?\d|,|\.?$))"
)
_ROLE = re.compile(
    r"(?i)(?:narrator|narrat(?:eur|rice|ore)|narradora?|erzähler(?:in)?|sprecher(?:in)?|verteller|lektor|рассказчик|диктор|"
    r"ナレーター|ナレーション|旁白|解说|解說|내레이터|내레이션|해설|الراوي|קריין|कथावाचक|ผู้บรรยาย)[ _#]*\d*"
)
_HASHTAG = re.compile(r"(?<![\w&])[#＃](?!\d+\b)(\w+)")
_WORD_JOINT = regex.compile(r"(?<=\p{Ll})(?=[\p{Lu}\d])|(?<=\p{Lu})(?=\p{Lu}\p{Ll})|(?<=\d)(?=\p{L}{3})")
_EMPHASIS = re.compile(r"(?<!\d)(?<!\d )\*+|\*+(?! ?\d)|`+|~~+|~(?! ?[\d$£€])")
_STYLING = re.compile(r"(?i)</?(?:[biu]|em|strong|font)(?: \w+=[^<>]{1,80})?>|\{\\[a-z][^{}]{0,80}\}")
_SIGNS = re.compile(r"(?<!\b[A-G])[#＃]+(?!\d)|[_|]+|\(\s*\)")


def words_to_say(text: str) -> str:
    """The line on one row, without what nobody would read aloud. It is empty if no word is left."""
    if "_" in text or " -" in text or " ;" in text or not _PLAIN.fullmatch(text):
        text = _without_marks(unicodedata.normalize("NFC", text))
    return " ".join(text.split()) if any(map(str.isalnum, text)) else ""


def _without_marks(text: str) -> str:
    text = _STYLING.sub("", text)
    text = _PICTURES.sub(" ", text.replace("‼", "!").replace("⁉", "?"))
    text = _BRACKETED.sub(" ", _STAND_IN.sub(lambda found: found[1].lower(), text))
    text = re.sub(r"(?m)^ +[:：]", "", _TURN.sub("", text))
    text = _without_speakers(text)  # First with their own asides, as in "ANA (whispers):".
    text = _ASIDE.sub(lambda found: " " if _is_sound_label(found) else found[0], text)
    text = _HASHTAG.sub(lambda found: _WORD_JOINT.sub(" ", found[1]), text)
    text = _without_speakers(_SIGNS.sub(" ", _EMPHASIS.sub("", text)))
    return re.sub(r" (?=[.,](?: |$))", "", " ".join(text.split())).lstrip(",;: ")


def _without_speakers(text: str) -> str:
    if ":" not in text and "：" not in text:
        return text
    return _LABEL.sub(lambda found: " " if _is_speaker(found[1]) else found[0], text)


def _is_speaker(label: str) -> bool:
    """By the rule that subtitles are read with, which knows that "SCORE" is a heading."""
    name = re.sub(r"\bMa?c(?=[A-Z]{2})", "", label)
    return bool(_ROLE.fullmatch(label) or turns_in([f"{name}: Yes"])[0])


def _is_sound_label(found: re.Match[str]) -> bool:
    """Parentheses and asterisks hold words to say too, so it goes by what is in them and by where they stand."""
    inside = found[1] or found[2]
    words = inside.lower().strip(" .!").split()
    if not 0 < len(words) <= _MOST_LABEL_WORDS or _STARTS_A_REMARK.match(inside) or any(map(str.isdigit, inside)):
        return False
    before, after = found.string[: found.start()].rstrip(), found.string[found.end() :].lstrip()
    starts_sentence = not before or before[-1] in ".!?…:。！？)）"
    stands_apart = starts_sentence and not after[:1].islower() and not after.startswith((",", ".", "!", "?"))
    names_a_sound = any(map(_SOUND.fullmatch, (words[0], words[-1])))
    if found[2]:  # With spaces inside them, asterisks are no emphasis, but a label as German subtitles write it.
        return stands_apart and (names_a_sound or inside != inside.strip())
    if names_a_sound:
        return starts_sentence or inside.isupper() or len(words) <= 2
    is_sentence = inside.endswith(tuple(".!?…。！？")) and not inside.isupper()
    return stands_apart and not is_sentence and not (before and inside.istitle() and len(words) == 1)
