"""The grammar of clauses, and the cutting of a sentence into them.

Each rule gives a kind of clause and its pattern, in the notation of `cardsbot.language.words`. A
rule must match a whole clause, and the first that does is taken. What no rule matches is "unknown",
as far as the next comma or conjunction. Most kinds are dialogue acts. The others mean something
only beside their neighbours, and `cardsbot.language.discourse` settles them.
"""

import functools
import re

from cardsbot.language.words import encode, pattern

_NAMES = {
    "PLACES": "@ ((; @)* ;? (and|or) @)*",
    "PLACE": "@ (and @)?",
    "CARDS": "# ((;|and|or){0,2} #)*",
    "CARD": "it | CARDS",
    "IS": "is | was | are | can be | would be",
    "I_HAVE": "(i|we)? (have|had)?",
    "I_AM": "i am | am | we are",
    "THAT": "that?",
    "ANY": "CARD | anything (it|cards)? | a it",
    "NOT_FOUND": "I_HAVE (didnt|cannot|dont|am not|not) (find|found|have|got|searched it)",
    "WORK": "(go (and|to)?)? (take|search|try|do|go|switch|start (with|searching)?|stay) (for it)?",
    "WORKING": "searching (for it)? | going (to WORK)? | coming",
    "I_WILL": """i (will|can|should|would|want to?) | let me | (do you)? want me to | will
        | (can|should|will) i""",
    "YOU_WILL": """you (will|can|should)? | (can|will|would|do) you (want to)?
        | i would? (want|need) THAT you to? | want to | you want to""",
    "SUGGEST": "(how|what) about | why dont | if | i want THAT",
    "LET_US": "let us | we (will|can|should)? | (will|should|can) we | SUGGEST we | want to",
    "DO_YOU": "(do|did|have|can|are)? you",
    "WHICH": "(at|to)? what (side|half|corner|room|row|column|square|feature|position|over)",
    "WHERE": "(where | (at|to)? what @ | WHICH ((and|or) column)?) ((of|at) the board)? @?",
    "TELL": "((can|would|will) you)? tell | (do you|you|anything)? know | i (want to|should) know",
    "DECK": "% | CARDS",
    "YOUR_WAY": "yet? (there | at your side)? yet?",
}

_RULES = {
    # Clauses that look like claims, and are none.
    "unsure": "(I_AM | i have?)? dunno (if|THAT) CARD IS not? @ | (CARD IS)? not not @",
    "past": """(i|you|partner|we|did i)? have? said THAT (CARD IS | i (am|was) | you (are|was))?
            not? @
        | i (was|have been) (standing|searching|going)? @ | @ you said | i went @""",
    "unsearched": """I_HAVE (didnt|not) (searched|search|try|do|done|been|go|take) PLACES
        | PLACES (IS not|didnt been) (searched|done)
        | i (will not|cannot|dont want to|am not) (WORK|WORKING) PLACES | (i|we) need PLACES""",
    "partner_at": "(you are | partner IS | i find you) not? (standing|searching|going)? @",
    "self_not_at": "I_AM not @",
    # Where the card is not.
    "not_place": "not PLACES",
    "card_not_at": """(THAT CARD)? (IS not found? | not found? | cannot be | will not be | IS
            nothing) (anywhere|here|there)? PLACES
        | (there IS | I_HAVE (found|find|have|had|got) | i can find)? nothing remains?
            (found|here|yet)? PLACES
        | there IS not ANY PLACES | NOT_FOUND ANY anywhere? PLACES | no CARDS PLACES
        | doubt THAT CARD IS PLACES | CARD IS except PLACES | (it IS)? all? empty PLACES
        | anywhere? PLACES (IS|be)? all? (empty|nothing) | rule PLACES (out|from)
        | (my search of)? PLACES (have|had|got|found) nothing (at it)?
        | PLACES (dont|didnt) have ANY | PLACES IS not (it|where it is|the feature)
        | (you can|we can|let us|you should|i would)? skip (at|to)? (WORK|WORKING)? PLACES
        | (you|we)? (dont|should not) should? (go|search|try) PLACES
        | I_HAVE (wasted|empty) PLACES""",
    "except": "except PLACES",
    "searched": """I_HAVE (searched|done with?|did|been|done searching) (anywhere|for it)?
            PLACES
        | I_AM done (with|searching|here)? PLACES | PLACES (IS|have been)? all? (searched|done)
        | that is PLACES (searched|done)""",
    # Where the card and the speaker are.
    "card_at": """(it is possible)? THAT (CARD | that | mine) (IS|should be)? (found|standing)?
            (here|there)? PLACE
        | @ is where (CARD is | i found CARD | you (should|want to) (go|be))
        | (can|would) be PLACE | it ; PLACE | @ have it
        | @ it is | @ ;? # | (you (will|can) find | I_HAVE dropped) CARD PLACE
        | there is (a it|CARDS) PLACE | only @ is? remains | that leave @
        | i (find|can find) CARD PLACE""",
    "found_at": """(I_HAVE found CARD? | I_HAVE got it | i have it | CARD found | I_AM standing?
            (at|with) it) (here|there)? PLACE""",
    "self_at": """(I_AM (standing|found|here|;)? | I_HAVE standing | i start | i is | i find me
            | me ; | here) PLACE
        | my? position (is|;)? PLACE | @ is where i am""",
    "come": "YOU_WILL? come here? ;? @",
    # Plans.
    "searching": "(I_AM | I_HAVE standing)? searching (for it)? PLACES",
    "i_search": """(I_WILL | SUGGEST? i) (WORK | be WORKING?) PLACES | (I_AM|i)? WORKING PLACES
        | going to WORK PLACES | i (have|got|want) PLACES | i will PLACES | me PLACES
        | PLACES (is mine | is? for me) | leave PLACES (to|for) me""",
    "advice": """(you (should|can try) | let us | why not | i would)? (try|go)
            (searching|going)? PLACE""",
    "you_search": """(YOU_WILL | SUGGEST you | why not | let us)? WORK PLACES
        | would you mind WORKING PLACES | you (have|got)? PLACES
        | PLACES (is yours | is? for you) | (i will)? leave PLACES (to|for) you
        | you are WORKING PLACES""",
    "plan": "LET_US (WORK|come) PLACES",
    "mine": "(I_WILL|i) WORK (it|that|there) (side|half)? | I_AM WORKING (it|that|there)",
    "swap": "LET_US? switch (side|half)",
    # Questions.
    "ask_share": """what (side|half) (do you want | (will|would|do) you (want to)? WORK
        | are you WORKING | (should|do|can) i WORK | is (mine|yours) | do you want me to WORK)""",
    "ask_searched": "(what side? | where) (have|did) you (searched|search|been) yet?",
    "ask_if": """(is not?|was|are|can|would) (CARD | there ANY) be? PLACES
        | (TELL if | do you think THAT | are you ok THAT) CARD IS @
        | DO_YOU (find|found|have) ANY @ | anything (it|cards)? @ | (how|what) about @
        | (do|did)? you (mean|said) @ | (did|have) you (searched|search|try|been) @""",
    "ask_partner": """TELL? (WHERE (are you|you are|you) (standing|found)? (at|@|at the board)?
            | (what (is|are))? your position | where did you (go|start) | WHERE are you
            (searching|going))
        | are you (standing|searching)? @ | (how|what) about you
        | are you (coming|near|here|there) yet?""",
    "ask_card": """TELL? WHERE ((is|was|are) CARD? found? | CARD IS | (did|do|have)? you
            (find|found|think|dropped|leave) CARD is? | did you said (CARD IS)?
            | (should|do|can|will) i should? (go|come|search|find CARD))? (at|@)?
        | how (do|can) i (take there | come to (it|you) | find (it|you))
        | DO_YOU (find|found|have|had|got) ANY anywhere? YOUR_WAY | found it yet | did you take it
        | is it found yet? | how precise (up|down|@) | what is it | (got|find|found) anything
        | anything (it|CARDS|specific)? YOUR_WAY
        | (((can|would) you)? be? | TELL) specific (about (the position|where it is))?
        | (what (is|are) | TELL) the? precise? position (of CARD)? | anything know
        | what (should|do) i do
        | (how|what) is it going | (is|are) CARDS there | find CARDS""",
    "ask_hand": """TELL? (what (cards|%)? (do|are|have)? you (have|got) | (what is)? at? your
            (hand|cards) | what are your cards)""",
    "question": "anything % | DO_YOU (have|found|find) anything %",
    "and_you": "you",
    # Cards.
    "found": """I_HAVE found CARD (here|there)? | i (have|got|find|can find) it | CARD IS? found
        | I_AM standing? (at|with) it | CARD IS here | found | here (it is|is CARD)
        | i? find CARDS here | i (find|can find) CARDS | there is CARDS here? | CARDS here""",
    "got_it": "got it",
    "there": "(it|that) IS there | that is where it (is|was) | there it was",
    "dropped": "(I_HAVE | I_AM | i will) dropped CARDS here?",
    "have_nothing": """I_HAVE (have|got) nothing yet?
        | i? dont have (anything cards? | cards) yet? | my hand (is|are) empty | I_AM empty""",
    "have": "(i have?)? (have|got) only? CARDS | my (hand|cards) (is|are|;)? CARDS | with CARDS",
    "lack": "(NOT_FOUND | I_HAVE have no) (anything? DECK) yet?",
    "need": """(i|we)? only? need only? CARDS | only CARDS is? remains
        | (I_AM? searching | i will search) for CARDS @?""",
    "run_from": "LET_US? (start|go|do|take) (from|at|with) # (and? up)?",
    "propose": """(LET_US | I_WILL | (how|what) about | why not | i (want|said) we?)? (WORK |
            switch (from DECK)?) (to|for)? DECK instead?
        | ((how|what) about | why not | i want | we need | I_AM? (searching|going) (for|with))
            DECK instead?
        | DECK (instead | is good | are good | it is)""",
    "not_cards": "not DECK",
    "refusal": "LET_US (not|dont) WORK DECK",
    "against": """(skip at? | except | dont WORK) DECK | DECK IS? (impossible|empty|no)
        | DECK (will not|dont) take""",
    "withdraw": "(it|that) is (not impossible|possible) | i? withdraw | not impossible",
    "declare": "(it|that) is impossible | impossible",
    # Answers.
    "empty": """(it IS | there IS | I_HAVE (found|find))? (nothing|empty) (remains|there)?
        | (it IS?)? not there | NOT_FOUND ANY there | I_HAVE searched (there|anywhere)? | done""",
    "dont_know": """(I_AM | i have?)? dunno (where (it is)? | about that)? yet? | not yet
        | NOT_FOUND ANY? (here|anywhere)? yet? | I_AM? searching (for it)? | it dunno
        | (there IS | I_HAVE found)? nothing (here|yet|at my side)+ | (it IS)? not here""",
    "yes": """yes (it is | i (am|do|did|have|can|will))? | ok | got it ;? chat | ok ;? got it
        | i? (will|can) do | (that|it) is (ok|good|yes) | (you are|i am) yes
        | (let us | i will | i can) (do|take) (it|that) | at it | I_AM? (going|coming) there?""",
    "no": """no (it is not | i (am not|dont|didnt|cannot))? | doubt it? | hardly | not
        | it is not | (that|it) (will not|dont) take | (that|it) is no | i (cannot|dont|didnt)
        | let us not (do that)?""",
    "tag": "(is|was) (not it|it not)",
    "rather": "no @",
    "correction": "correction",
    "retraction": "retraction",
    "sorry": "sorry",
    "good": "good",
    "chat": """chat | partner | man | here | (come|go) here | come
        | (i will)? (stay|sorry) (here|for you)? | I_AM standing (here|for you)?
        | (I_WILL | YOU_WILL | i) WORK rest | tell (if|what) you (find|found) (it|anything)?
        | if you find (it|anything) ;? tell | tell | let us go | go | I_WILL search""",
    # Fragments.
    "place": "@",
    "cards": "DECK",
    "or": "or",
    "but": "but",
    "and": "and | so",
    ",": ";",
}
_KINDS = tuple(_RULES)
_AFTER_A_PLACE = "((?<= @) (yet | instead | here | there | for (me|you))+)?"
"""What any clause that ends with a place may add."""
_LONGEST_CLAUSE = 14
_OPEN_ENDS = encode(
    ["not", "dont", "didnt", "cannot", "doubt", "hardly", "dunno", "nothing", "yet", "tell", "know"]
)
_JOINS = encode([",", "and", "or", "but", "so"])


@functools.cache
def _clause() -> re.Pattern[str]:
    rules = (f"(?P<rule{number}> {rule})" for number, rule in enumerate(_RULES.values()))
    return pattern(f"({'|'.join(rules)}) {_AFTER_A_PLACE}", _NAMES)


def _may_adjoin(first: str, code: str, second: str) -> bool:
    """Whether one clause may follow another, whose words are `code`, with no mark between them.

    It may not if the two are more likely one that the grammar does not know: "I can't | go left".
    """
    if {first, second} & {",", "and", "or", "but", "chat", "sorry", "correction", "retraction"}:
        return True
    if code[-1] in _OPEN_ENDS:
        return False
    if second in ("place", "cards"):
        return first in ("yes", "no", "found", "got_it")
    if first in ("place", "cards"):
        return second not in ("no", "declare", "card_at", "found_at", "and_you")
    return first != "and_you"


@functools.lru_cache(maxsize=4096)
def cut(code: str) -> tuple[tuple[str, int, int], ...]:
    """Cut an encoded sentence into clauses, each as long as can be, leaving the least unknown.

    Returns:
        The kind, start and end of each clause.
    """
    clause, size = _clause(), len(code)
    # best[n] is how many words from n on are unknown, and their clauses; None if n begins none.
    best: list[tuple[int, tuple[tuple[str, int, int], ...]] | None] = [None] * size + [(0, ())]
    for start in reversed(range(size)):
        choices = []
        for end in range(min(size, start + _LONGEST_CLAUSE), start, -1):
            if (rest := best[end]) and (found := clause.fullmatch(code, start, end)):
                kind = _KINDS[int(str(found.lastgroup).removeprefix("rule"))]
                if rest[1] and not _may_adjoin(kind, code[start:end], rest[1][0][0]):
                    continue
                choices.append((rest[0], ((kind, start, end), *rest[1])))
                if not rest[0]:
                    break
        if code[start] not in _JOINS and (not start or code[start - 1] in _JOINS):
            end = next((n for n in range(start, size) if code[n] in _JOINS), size)
            if rest := best[end]:
                choices.append((rest[0] + end - start, (("unknown", start, end), *rest[1])))
        best[start] = min(choices, key=lambda choice: choice[0], default=None)
    return best[0][1] if best[0] else ()
