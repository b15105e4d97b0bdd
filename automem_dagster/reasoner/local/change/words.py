"""The vocabulary of change. Verbs are in dictionary form; nouns are in the form that `terms` gives."""

from automem_core.text.lexicon import word_set
from automem_dagster.reasoner.local.change.clauses import stems

# Before another verb: "quit smoking", "decided to use".
STOPPING = word_set("stop quit cease give")
STARTING = word_set("start begin decide agree choose")

# "moved from X to Y", "raised the limit to Y".
MOVING = word_set("move relocate migrate transfer port")
SWITCHING = word_set("switch change swap upgrade downgrade convert transition shift revert")
RESETTING = word_set(
    """set raise lower increase decrease reduce bump update rename reschedule postpone push extend shorten reset rotate
    reassign promote"""
)
RISING_OR_FALLING = word_set("go rise fall drop grow jump")
# "replaced X with Y"
REPLACING = word_set("replace swap trade supersede")
# The object of these is gone.
DISCARDING = word_set("quit sell cancel abandon ditch retire decommission uninstall deprecate discontinue stop")
# So is the object of these, if it is a name: "left Acme", but not "left the office".
DISCARDING_A_NAME = word_set("leave drop remove divorce")

# The ways to leave a home or an employer.
DEPARTING = MOVING | word_set("leave quit resign retire")
TOGGLING = {"enable": "on", "activate": "on", "disable": "off", "deactivate": "off", "pause": "off"}

# Verbs that say no more than "uses", so that one ends when another does.
USING = word_set("use run deploy host install rely")
# What these say of a thing outlasts leaving it: one still knows Porto after moving away.
LASTING = word_set("know speak like love hate dislike enjoy miss remember understand visit bear recommend want need")
# Turns of these are read as tastes, or are the small change of conversation.
OPINING = word_set(
    "like love enjoy prefer hate dislike think feel find guess mean get say see wait believe know want need"
)
# Verbs that say little without the words after them.
LIGHT = word_set("be go move come keep try hook focus aim grow appreciate")
# With one of these, a new value is an addition.
ALSO = word_set("also too another second both additionally")
# One more object of these takes nothing from the others, even with "now".
ADDITIVE = LASTING | word_set(
    """have own support include contain play offer allow accept handle provide sell teach learn read eat make do get
    feel think see look help try check export return show follow watch collect volunteer take go"""
)

# A subject has one of each at a time. The key is a verb and its preposition.
SLOTS = {
    (verb, preposition): slot
    for slot, ways in {
        "home": "live in, live at, live on, reside in, base in, locate in, locate at, headquarter in",
        "employer": "work at, work for, employ by, employ at",
        "job": "work as",
        "school": "study at, enrol at, enroll at",
        "manager": "report to, manage by, lead by",
        "owner": "own by, assign to",
        "partner": "marry to, engage to, date ",
        "name": "name , call , go by",
        "host": "host on, host at, host by, host in, host with",
        "port": "listen on",
        "value": "set to, default to, pin to, point to, cap at, limit to",
        "price": "cost ",
        "start": "start at, begin at, open at",
        "end": "end at, close at, expire on, expire in, expire after",
    }.items()
    for verb, preposition in (way.split(" ") for way in ways.split(", "))
}
# Events that fill a slot.
ARRIVALS = {
    ("join", ""): "employer",
    ("hire", "by"): "employer",
    ("start", "at"): "employer",
    ("promote", "to"): "job",
    ("marry", ""): "partner",
    ("settle", "in"): "home",
}
# Verbs that say where or when a thing is, and so end when it moves.
PLACING = USING | word_set("be live reside base locate headquarter listen store keep schedule hold start meet park")

# Nouns for what has one value at a time: "the default branch is main".
ATTRIBUTES = stems(
    """name address email number code password pin key token url port host version branch region zone timezone status
    title role manager boss owner lead maintainer editor shell database provider language framework format colour color
    theme size limit timeout threshold interval level budget goal target rent salary price rate fee deadline date time
    location employer doctor dentist landlord contact favourite favorite ttl"""
)
# Each value for these belongs to its own moment: a measurement, a payment, a fault.
OCCURRENCES = stems(
    """weight temperature pressure pulse heart glucose sugar reading score count balance total bill latency usage
    humidity mileage step sleep mood coffee lunch dinner breakfast fare receipt expense load uptime invoice payment
    order error bug failure"""
)
# The attributes among them that are measured rather than set: "heart rate", "sugar level", "error code".
MEASURED_AS = stems("rate level price time code number")
# Attributes whose values are adjectives.
QUALITIES = stems("status colour color theme level size")
# These make any noun an attribute.
SINGLING_OUT = word_set("favourite favorite preferred default current primary")
# One may have several of each, and what holds for one's brother does not hold for oneself.
PEOPLE = stems(
    """wife husband partner mother mum mom father dad parent brother sister son daughter child kid baby friend cousin
    aunt uncle niece nephew grandma grandpa grandmother grandfather colleague neighbour neighbor client customer dog
    cat"""
)
CONVERTIBLE_UNITS = stems("ms s m h d millisecond second minute hour day week month year kb mb gb tb")
JOBS = stems("job position role")
# Words that tell when or how, and leave what is claimed as it is.
INCIDENTAL = stems("new current entirely altogether good back")
# Moving one of these moves the whole.
UNSPECIFIC = ATTRIBUTES | INCIDENTAL | stems("account everything")
# What follows these explains a claim and is no part of it.
COMMENTARY = word_set("because since so which")

OPPOSITES = tuple(
    map(
        stems,
        (
            "dark light",
            "short long",
            "brief detailed",
            "formal informal",
            "formal casual",
            "morning evening",
            "morning afternoon",
            "early late",
            "window aisle",
            "single double",
            "metric imperial",
        ),
    )
)
# Each scale has the words for a state, then the words for its opposite.
STATES = {
    word: (scale, side == 0)
    for scale, sides in enumerate(
        (
            ("on enabled active activated", "off disabled inactive deactivated paused suspended"),
            ("up online", "down offline"),
            ("open reopened", "closed shut"),
            ("public", "private"),
            ("true", "false"),
            ("required mandatory", "optional"),
            ("allowed permitted", "forbidden banned prohibited"),
            ("available", "unavailable"),
            ("locked", "unlocked"),
            ("blocked", "unblocked"),
            ("working fixed repaired", "broken"),
            ("passing", "failing"),
            ("married", "single divorced"),
            ("employed", "unemployed"),
        )
    )
    for side, words in enumerate(sides)
    for word in words.split()
}
