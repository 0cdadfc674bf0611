"""The invented outlets, places and wording of the sample."""

from typing import NamedTuple


class Outlet(NamedTuple):
    name: str
    factuality: str
    bias: str
    description: str

    @property
    def domain(self) -> str:
        return f"{self.name.lower().removeprefix('the ').replace(' ', '')}.example"


class Event(NamedTuple):
    name: str
    hashtag: str
    real: tuple[str, ...]
    fake: tuple[str, ...]


_ABOUT = {
    "high": ("Regional reporting, with a public corrections log.", "An independent newsroom that names its sources."),
    "mixed": ("News, opinion and what everyone is talking about.", "Fast takes on the stories of the day."),
    "low": ("The stories that they do not want you to read.", "Uncensored truth for people who are awake."),
}
_NAMES = {
    "high": "Harbour Gazette, Valley Courier, Northgate Times, The Civic Ledger, Riverside Herald, Upland Observer, "
    "Coastal Wire, The Morning Record, Millbrook Post, The County Review, Lakeside Journal, Estuary Chronicle",
    "mixed": "Daily Buzzard, The Loud Hailer, Metro Flash, Town Crier Online, The Hot Take, Evening Spark, "
    "Quick Scoop, The Grapevine, Borough Banter",
    "low": "Truth Lantern, Wake Up Wire, The Hidden File, Real Facts Now, Freedom Siren, Unmasked Daily, "
    "The Insider Leak, Red Alert Report, Deep Signal",
}
OUTLETS = [
    Outlet(name, factuality, ("center", "left", "right")[index % 3], _ABOUT[factuality][index % 2])
    for factuality, names in _NAMES.items()
    for index, name in enumerate(names.split(", "))
]

TOWNS = (
    "Alderwick, Brackenmoor, Corlisham, Dunmarrow, Eastvale Quay, Fennhollow, Garrowby Cross, Hazelmere Bay, "
    "Kestrel Point, Larkhaven, Marrowgate, Northmere, Oxbury Fell, Pellinford, Saltmarrow, Thornwater"
)

EVENTS = (
    Event(
        "flood",
        "floodwatch",
        (
            "River peaks in {town} as {n} homes are evacuated",
            "{town} opens {few} shelters after a night of heavy rain",
            "Engineers inspect the {town} dam and find no damage",
            "Flooded {town} bridge to stay shut for {few} weeks",
            "Volunteers rescue {n} sheep from fields near {town}",
        ),
        (
            "{town} dam has burst and officials are hiding it",
            "Shark filmed swimming down the high street in {town}",
            "Leaked memo: {town} was flooded on purpose to save the capital",
            "{town} shelters to charge families {n} a night",
        ),
    ),
    Event(
        "election",
        "countyvote",
        (
            "Turnout in {town} reaches a {few}-year high",
            "{town} recount confirms a margin of {n} votes",
            "Polling station in {town} moves after a power cut",
            "Candidates clash over housing in the {town} debate",
            "Printing error delays {n} postal ballots in {town}",
        ),
        (
            "{n} boxes of ballots found dumped in a {town} quarry",
            "Voting pens in {town} use ink that vanishes overnight",
            "Insider: the {town} result was printed {few} days before the vote",
            "{town} voters can now cast their ballot by text message",
        ),
    ),
    Event(
        "outbreak",
        "marshfever",
        (
            "{town} clinic reports {n} new cases of marsh fever",
            "Tests find {town} tap water safe to drink",
            "{few} schools in {town} close for deep cleaning",
            "Vaccine supplies reach {town} ahead of schedule",
            "{town} hospital postpones routine surgery for {few} days",
        ),
        (
            "Doctors in {town} silenced after onion tea cures marsh fever",
            "Secret lab under {town} hospital started the outbreak",
            "Army to seal off {town} at midnight, a nurse reveals",
            "{n} pupils in {town} collapse after the marsh fever jab",
        ),
    ),
    Event(
        "rail strike",
        "railstrike",
        (
            "Rail strike cancels {n} trains through {town}",
            "Talks resume in {town} as the strike enters day {few}",
            "{town} adds {few} bus routes for stranded commuters",
            "Shops near {town} station report a fall in trade",
        ),
        (
            "Strikers in {town} were paid {n} a day by a foreign billionaire",
            "{town} station has secretly been sold and will never reopen",
            "Passengers locked in a train outside {town} for {few} days",
        ),
    ),
    Event(
        "blackout",
        "blackout",
        (
            "Faulty transformer leaves {n} homes in {town} without power",
            "Power is back in {town} after {few} hours",
            "Regulator opens an inquiry into the {town} blackout",
            "{town} households offered a refund for the outage",
        ),
        (
            "{town} blackout was a rehearsal for a nationwide shutdown",
            "Banks in {town} wiped {n} savings accounts during the blackout",
            "New phone masts caused the {town} outage, engineer admits",
        ),
    ),
)

REMARKS = {
    ("support", "neutral"): (
        "This matches what I saw in {town} this morning.",
        "Confirmed by a neighbour who was there.",
        "It is true, I live in {town}.",
        "Good to see this reported at last.",
        "Yes, the same thing is being said locally.",
    ),
    ("support", "negative"): (
        "Disgraceful. I knew they were hiding this!",
        "This is outrageous, someone must answer for {town}.",
        "Terrifying, and of course nobody warned us.",
        "Awful. Share this before it gets taken down!",
    ),
    ("deny", None): (
        "This is false. I am in {town} and nothing of the kind has happened.",
        "Not true, the council has already denied it.",
        "Fake. That picture is years old.",
        "This was debunked hours ago, please stop sharing it.",
    ),
    ("query", None): (
        "Is there a source for this?",
        "Can anyone in {town} confirm?",
        "Where does that number come from?",
        "Really? Why is nobody else reporting it?",
    ),
    ("comment", None): (
        "What a week for {town}.",
        "Thinking of everyone there.",
        "I used to go to school in {town}.",
        "Following for updates.",
        "Strange times.",
    ),
}

HANDLE_STARTS = "quiet amber rusty misty brisk mellow salty early copper windy plain lucky"
HANDLE_ENDS = "heron kettle otter lantern acorn badger compass thistle pebble wren anchor fern"
PROFILES = {
    "reader": ("Gardening, football and local news.", "Commuter. Parent. Tired.", "Mostly photos of my dog.", ""),
    "believer": ("I do my own research.", "Question everything.", "Not afraid of the truth.", ""),
    "sceptic": ("Librarian. Sources, please.", "Science teacher.", "I check before I share.", ""),
}
