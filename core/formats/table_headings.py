"""What a table's heading says by itself: which column it is, and which unit its times count in."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache

CAPTION_NUMBER = "caption number"  # A column that tells apart several captions of the same span.
TIME_COLUMNS = ("start", "end", "duration")
# Each column's headings as `plain_name` gives them, the surest first.
# After English come German, Dutch, French, Spanish, Portuguese and Italian.
_HEADINGS = {
    "video": """video videoid videopath videofile file filename path videoname vidname vid mediafilename mediafilepath
        datei dateiname bestand fichier archivo arquivo ficheiro""",
    "track": "track tier",
    "start": """start starttime begin begintime from in onset tcin timecodein intc intimecode starttc starttimecode
        recordin recin timein intime tmin starts startat startsat begins inpoint startoffset starttimestamp timestart
        timestampstart timecodestart tstart xmin beginoffset startts
        anfang beginn startzeit anfangszeit von starttijd begintijd van debut tcdebut tempsdedebut heurededebut entree
        inicio comienzo tiempodeinicio horadeinicio tempodeinicio tempoinicial entrada desde inizio tempodiinizio
        videotime timeinvideo videotimestamp videotimecode mediatime elapsedtime
        time timestamp timecode tc timerange timespan times timing timings timestamps timecodes ts
        zeit zeitstempel zeitpunkt zeitcode tijd tijdcode temps minutage horodatage tiempo tempo minutaggio
        offset minute minutes min mins minuten minuut minuto minutos minuti second seconds sec secs ms milliseconds
        frame""",
    "end": """end endtime stop stoptime to out offset tcout timecodeout outtc outtimecode endtc endtimecode recordout
        recout timeout outtime tmax finish finishtime ends endat endsat until till outpoint endoffset endtimestamp
        timeend timestampend timecodeend tend xmax endts
        ende endzeit bis einde eind eindtijd tot fin tcfin tempsdefin heuredefin sortie final tiempodefin horadefin
        salida hasta fim termino tempofinal saida ate fine tempodifine""",
    "duration": "duration dur length len dauer lange duur duree duracion duracao durata",
    "text": """text caption sentence utterance commentary subtitle annotation transcript line narration voiceover
        audiodescription description script dialogue dialog captions sentences texts descriptions reference references
        desc encap chcap
        sprechertext untertitel audiodeskription tekst ondertitel texte soustitre voixoff texto subtitulo narracion
        locucion legenda narracao testo sottotitolo narrazione
        kommentar beschreibung commentaar beschrijving commentaire comentario descripcion dialogo descricao commento
        descrizione""",
    "speaker": """speaker participant voice speakername character commentator narrator speakerlabel speakerid who
        sprecher sprecherin spreker locuteur intervenant personnage hablante orador locutor personaje falante
        personagem parlante personaggio""",
    "annotator": "annotator",
    "round": "round",
    "tags": "tags",
    "note": "note notes notiz notizen anmerkung opmerking remarque nota notas",
    "action": "action event type",
    "split": "split subset",
    "corrector": "corrector correctedby",
    "second_corrector": "secondcorrector",
    "watched_before": "watchedbefore",
    "video duration": "videoduration",
    CAPTION_NUMBER: "captionnumber",
}
ALIASES = {column: tuple(names.split()) for column, names in _HEADINGS.items()}
# In a table with times, these may as well number its lines.
_UNTIMED_VIDEO_ALIASES = ("imageid", "clipid", "youtubeid", "clip", "image", "id", "key", "name")
_NUMBERED_TEXT = re.compile(r"(?:text|caption|sentence|description|reference|ref)\d+")
_UNITS = {
    "hh:mm:ss": r"h+:mm?:ss?\S*",
    "hh:mm": r"h+:(?:mm|min)",
    "mm:ss": r"(?:mm?|mins?|minutes):(?:ss?|se[ckg][a-z]*)\S*",
    "mm.ss": r"(?:(?:hh?\.)?mm?|mins?|minutes)[.,](?:ss?|se[ckg][a-z]*)",
    "s": r"s|se[ckg]s?|se[ckg][ou]nd[a-z]{0,2}|ss\.msec",
    "ms": r"ms|msecs?|millis|mill?i[sc]+e[ckg][a-z]*",
    "cs": r"cs|centiseconds?",
    "us": r"[uμ]s|usecs?|micros|microseconds?",
    "ticks": r"ticks|100 ?ns",
    "min": r"mins?|minuu?t[a-z]{0,2}",
    "h": r"h|hrs?|hours?",
    "frames": r"frames?",
    "samples": r"samples?",
}
_ANY_UNIT = "|".join(f"({pattern})" for pattern in _UNITS.values())
# It is set apart, or runs on from a word for a time, as in startms. "Frame in" has it first.
_UNIT = re.compile(
    rf"(?:^|[\s_(\[./-]+(?:(?:in|en|em)[\s_]+)?|(?:(?<=start)|(?<=end)|(?<=time)|(?<=duration))(?=ms|milli|sec|frame|min))"
    rf"(?:{_ANY_UNIT})\.?[)\]]?$"
)
_FRAME_FIRST = re.compile(r"frame[\s_.-]*(in|out|start|end)")
_REMARK = re.compile(r"\s*[(\[].*")
_LONGEST_HEADING = 100


@lru_cache(maxsize=1024)
def _parts(heading: str) -> tuple[str, str]:
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading.strip()[:_LONGEST_HEADING])
    text = "".join(own for own in unicodedata.normalize("NFKD", text.lower()) if not unicodedata.combining(own))
    if first := _FRAME_FIRST.fullmatch(text):
        return first[1], "frames"
    found = _UNIT.search(text)
    unit = list(_UNITS)[found.lastindex - 1] if found and found.lastindex else ""
    name = re.sub(r"[\W_]", "", text[: found.start()] if found else text)
    is_of_time = unit in ("s", "ms") or any(name in ALIASES[column] for column in (*TIME_COLUMNS, "video duration"))
    return name if name and is_of_time else re.sub(r"[\W_]", "", text), "" if name == "first" else unit


def plain_name(heading: str) -> str:
    """A heading in lower case, without its unit of time, its accents, its spaces and its punctuation."""
    return _parts(heading)[0]


def heading_unit(heading: str) -> str:
    """The unit that a heading names, such as "ms" or "mm:ss". It is empty if it names none."""
    return _parts(heading)[1]


def known_name(heading: str) -> str:
    """As `plain_name`, but "Text (English)" is "text". After a word for a time, a remark may be an unknown unit."""
    name = plain_name(_REMARK.sub("", heading[:_LONGEST_HEADING]))
    return name if name in ALIASES["text"] else plain_name(heading)


def columns_of(header: Sequence[str], named: Mapping[str, str]) -> dict[str, int]:
    """Where each understood column is. `named` gives the headings that the user chose, and "" for no column."""
    names = [plain_name(cell) for cell in header]
    columns = {}
    for column, heading in named.items():
        if heading and heading in header:  # 'start (s)' and 'start (ms)' have one plain name.
            columns[column] = list(header).index(heading)
        elif plain_name(heading) and plain_name(heading) in names:
            columns[column] = names.index(plain_name(heading))
    taken = {index for column, index in columns.items() if column in ALIASES}
    free: dict[str, int] = {}
    for index in sorted(range(len(header)), key=lambda own: heading_unit(header[own]) in ("frames", "samples")):
        if index not in taken:
            free.setdefault(names[index], index)
    for column, aliases in ALIASES.items():
        if column not in named and (alias := next((own for own in aliases if own in free), None)):
            columns[column] = free.pop(alias)
    fallbacks = {"text": [index for index in free.values() if known_name(header[index]) in ALIASES["text"]]}
    if "start" not in columns:
        fallbacks["video"] = [names.index(alias) for alias in _UNTIMED_VIDEO_ALIASES if alias in names]
        fallbacks["text"] += numbered_texts(header)
    return {column: found[0] for column, found in fallbacks.items() if found and column not in named} | columns


def numbered_texts(header: Sequence[str]) -> list[int]:
    """Where the columns such as caption_1 and caption_2 are."""
    return [index for index, cell in enumerate(header) if _NUMBERED_TEXT.fullmatch(plain_name(cell))]
