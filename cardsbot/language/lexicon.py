"""The words that the grammar knows.

Each line of a table gives some of the grammar's words, a colon, and the typed words and phrases
that mean the same. In a phrase, `a/b` is either word. The longest phrase that fits is taken.
"""

from collections.abc import Iterator
from itertools import product

_SPELLINGS = """
i am: im, iam
i have: ive
i will: ill, imma, ima
i would: id
it is: its, tis, itz
that is: thats
what is: whats
where is: wheres
there is: theres
here is: heres
you: u, ya, yu, yall
you are: youre
your: ur
you will: youll
you have: youve
are: r
let us: lets
let me: lemme
is not: isnt, aint
was not: wasnt
are not: arent, werent
do not: dont, doesnt
did not: didnt
have not: havent, hasnt, havnt
can not: cant, cannot, couldnt
will not: wont, wouldnt
should not: shouldnt
not: nt
going to: gonna
want to: wanna
have to: gotta
the: da, tha
what: wat, wut
where: wher, whre
nothing: nothin, nuthin, nuthing, nuffin, nthing, nada, zilch, zip
bottom: btm, bttm, bott
top: tp
left: lft, lef
right: rite, rght, ritgh, rt, rigt
middle: mid, ctr, center, centre, central, cntr
"""

_PLACES = """
top: upper, topmost, uppermost, highest, north, northern, northernmost, northward, northwards
top: up high, high up, way up, above middle, above the middle, up of middle, the upper end
bottom: lower, bottommost, lowermost, lowest, south, southern, southernmost, southward, southwards
bottom: down low, low down, way down, below/under middle, below/under the middle, down of middle
left:
right:
left side: west, western, westward, westwards, leftward, leftwards, lefthand, lhs
right side: east, eastern, eastward, eastwards, rightward, rightwards, righthand, rhs
precise left side: leftmost, leftest, westernmost
precise right side: rightmost, rightest, easternmost
top left side: nw, tl, ul, top/upper l, t left
top right side: ne, tr, top/upper r, t right, upper right, top/upper are
bottom left side: sw, bot left, bl, bottom/lower l
bottom right side: se, bot right, br, bottom/lower are, lower right
top edge: first/1st row
bottom edge: last row
left edge: first/1st column
right edge: last column
precise top: all the way up
precise bottom: all the way down
middle: centered, centred, centrally, centermost
near middle: off middle
halfway: midway, half way, halfway/midway up/down, half way up/down
corner:
wall:
hall: hallway, corridor, passage, passageway, tunnel, aisle, lane
room: box, chamber
entrance: entry, opening, door, doorway, exit, gap
deadend: dead end, cul de sac
loop:
c_room: c, c room, c shaped/looking room/box, c shape/shaped
u_room: you room, you shaped/looking room/box, you shape/shaped
t_room: t room, t shaped/looking room/box, t shape/shaped
the u_room: the you, the you room, the you shaped/looking room/box, the you shape/shaped
sideways_c: sideways c, sideways c room
sideways_f: sideways f, sideways f room
reverse_c: reverse/reversed/backward/backwards c, reverse/reversed/backward/backwards c room
side: hand side, part, area, section, region, quadrant, quarter, portion, end, zone, sector, most
side: sides, areas, parts
half:
edge: border, boundary
row: rows
column: col, columns, cols
of the board: of the picture/image/group, of the group of pictures
board: page, map, maze, grid, screen, gameboard, game board, world, level, window, view, field
board: display
feature: rectangle, line, spot, nook, alcove, pocket, bend, junction, structure, path, enclosure
feature: walls, rooms
square: squares, space, spaces, block, blocks, step, steps, tile, tiles, cell, cells
big: long, narrow, skinny, thin, wide, open, little, small, large, tiny, short, main, outer, inner
big: enclosed, single, vertical, horizontal
precise: very, far, exact, dead, extreme, all the way, furthest, farthest, smack, bang, smack dab
at: in, on, inside, within, along, into, onto, against, across, throughout, touching
at the: up/down the
at it: on top of it, on top of the card/ace
near: around, round, toward, towards, by, almost, nearly, roughly, approximately, close/closer to
near: next to, beside, slightly, not far from/off, not too/very/that far from/off, nearer, more to
beside: above, below, under, underneath, beneath, behind, past, in front of
up: high
down: low
over: way, off to, out on/in/by, further, farther, back in/on/at/to
away:
from: off
all: whole, entire, every inch/square/bit
left of: just left of
right of: just right of
relative: just/already/next/first left/right
"""

_CLAUSES = """
i:
my: our
mine: all mine
we: we both, both of us
us:
you:
your:
yours: all yours
partner: my partner, teammate, buddy, friend, mate, pal, dude, bro
it: card, the/that/our/this card, the target/goal/prize, the darn/damn thing/card, this
it: card/ace location/position, card/ace is location/position, the card/ace is location/position
that: those, these
cards: the cards
a: an
several: some
the:
of:
to:
for:
with:
about:
and: plus, n, as well as
or: nor, slash
but: however, though, although, whereas
so: then, because, cause, cuz, since, while, therefore, meanwhile, which means, that means
if: whether
only:
mind:
is: s, is lying, lies, sits, appears/seems to be, turns/turned out to be, is going to be
is: has/got to be, appear/seem to be, has/have got to be, have to be, looks, seems, appears
is: came/turned up, must/will be, is like
was: were, has/had been
am:
are:
be:
been:
being:
have: has, hold, holding, carrying, am holding/carrying, have got, own
got: picked up, grabbed, took, collected
got it: picked it up
do: does
did:
will: am happy/glad/willing to, volunteer to, shall, am/are going to, going to be the one to
will: plan/intend to, am about/planning to
can: could, may, might
would:
i will be: i will be
should: must, ought to, had better, better, need/needs to, have/has to, might/may want to
want: would like, prefer, would prefer/rather, suggest, propose, vote, vote for, recommend
let:
is not: do/does not seem/appear to be, is unlikely to be, is highly/very unlikely to be
dont have: do/does not seem/appear to have
not: neither, no longer, not even, instead of, rather than, as opposed to
dont: do/does not
didnt: did/have/has/had not, never, have yet to, am yet to
cannot: can/could not, am unable to, failed to
hardly: not just/only/necessarily/quite/exactly/really/entirely/completely/always/definitely
doubt: i do not think/believe, do not think/believe, i doubt, i highly/really doubt, no way/chance
doubt: zero/little chance, there is no/zero/little chance/way, it is unlikely
doubt: it is highly/very unlikely
nothing at: negative on/at/in/for
nothing: none, nowhere, zero luck, no card/cards/ace/luck/sign/trace/joy/dice/success, zero
nothing: not a thing, no sign/trace of it, no sign/trace of the card/ace, nothing at all
nothing: not a trace
anything: any, any luck/sign/joy/news/progress/update/updates, any sign of it, something
anything: any sign of the card/ace
anywhere: everywhere
except: anywhere/anything/everything but/except, anywhere other than
empty: dry, clear, clean, bare, barren, blank, a bust, bust, a dud, ruled out, eliminated, useless
empty: a lost cause, out of the question, a waste, a waste of time, pointless, a no, a no go
empty: empty handed, all clear, no good, a wash, toast, fruitless, a red herring, a washout
empty: out of the picture
is empty: is/was a dead end, is out
found nothing: came up dry, came/turned up empty, came up empty handed, drew a blank
where: whereabouts, where abouts, wheres
where are you: wya, wru, where you at, where u at
what: which
how:
why:
here: over/in/up/down here
there: over/in/up/down there
position: location, coordinates, coords
me: myself
find: managed/manage to find, see, locate, finding, seeing
found: saw, seen, spotted, located, discovered, came/come across, stumbled on/upon
search: check, look, explore, scan, sweep, comb, scout, investigate, inspect, look/check through
search: check out, have/take a look, keep looking/searching, continue searching, clear out, hunt
searching: checking, looking, exploring, scanning, sweeping, combing, scouting, trying, clearing
searching: covering, taking, doing, handling, working, focusing, hunting, checking out
searched: checked, looked, explored, scanned, swept, combed, scoured, covered, cleared, tried
searched: visited, went/been/gone/looked/walked through/over, been all over, checked out, scouted
done: finished, complete, completed, exhausted
take: cover, handle, get, grab, take care of, focus, concentrate, work, tackle, claim, stick
take: work my/your way, get started, call, collect, pick, choose, go for/with, stick with, aim for
take: take over, finish, continue, keep
try:
can you: feel free to, it would be great/good/nice/helpful if you could/can/would
go: head, move, walk, run, proceed, make my/your way, go/head back
i am going: i am off
going: heading, headed, moving, walking, running, on my way, omw, making my way, en route
going: proceeding
went: walked, came from
come: come over/back/down/up, get over, hurry to/over, meet/join/find me, come get/find/join me
come: meet
come to: get to
i am: come to me
coming:
i will take: dibs, i call dibs
stay at: wait at/in/on/by/near
stay: remain, wait for me
start: begin, start off
standing: starting, started, spawned, stuck, waiting, sitting, stand, positioned, ended up
standing: wandering, began, arrived, reached, made it, moved, got to
leave:
skip the: never mind the
skip: quit, forget, forget about, ignore, avoid, scratch, give up, rule out, cross off/out
skip: count out, write off, cancel, eliminate, do not bother, do not bother with, stay out of
skip: stay/keep away from, so much for, no need/point/use, no need to, do not waste time
skip: do not waste your time, not worth, stop, steer clear of, enough of/with
skip: am avoiding/skipping/ignoring/abandoning, skipping, abandon
wasted: wasted time, wasted my time, struck out, gave up, wasted ages/time/moves, lost time
dropped: drop, put, put down, dropping, placed, discarded
i dropped: i left, i have left
need: needed, missing, am/are missing, lack
switch: change
instead: rather
said: told me/you, say, thought, hoped, hope, wish, was hoping/thinking, assumed, figured
tell: let me know, tell me, say when, shout, ping me, describe, give me, share
know: idea, clue, remember
think: reckon, believe, suppose
mean: meant
hand: hands
suit: suits
impossible: not possible, unwinnable, hopeless
possible: doable, winnable
it is impossible: can not be done/won, it/this can not be done/won, we can not win, no way to win
withdraw: i take that/it back
remains: remaining
rest: the rest, the other side/half, everything else, the others, the remainder
specific: more specific/precise/exact/detail/details, narrow it/that down, clarify, elaborate
clubs: club
diamonds: diamond
hearts: heart
spades: spade
ace: the ace
jack:
queen:
king:
through: thru
object: dot, dots, figure, item, subject, pictures, circles, loveseat, armchair, bench, furniture
object: person, gentleman, image, the one, chair, desk, sofa, couch, settee, table, fan, seat
object: picture, photo, the/a man/guy/men, beard, glasses
shade: black, grey, gray, red, blue, green, brown, white, dark, darker, darkest, largest, biggest
shade: smallest, lightest, light, lighter, pale, medium, orange, yellow, purple, bald
man: men, guy
circle:
had:
would be: should be
i am at: i at/in/on
i am near: i near
i want: i like
rule: cross, count, write, tick, mark
out:
what do you: whatcha, whatchu
"""

_REMARKS = """
yes: yeah, yea, yep, yup, yah, ye, y, yeh, aye, correct, affirmative, indeed, true, of course
yes: i think/guess/believe so, you bet, uh huh, that is it, spot on, it sure is
ok: okie/okey dokie, be right there, i agree with that/you, i agree with that plan, okay, okey, kk
ok: okie, oki, alright, all right, sure, sure thing, fine, deal, agreed, agree, i agree, understood
ok: roger, roger/copy that, copy, okok, gotcha, got you, noted, sounds good/great/fine/perfect
ok: sounds like a plan, works for me, that works, makes sense, no problem/prob/probs, np
ok: fair enough, acknowledged, i understand, you got it, okay dokey, good idea/plan/call
ok: great idea/plan, fine by/with me, sounds good to me, righto, aight, confirmed, work for me
good: great, cool, nice, perfect, awesome, excellent, sweet, wonderful, brilliant, fantastic
no: negative, nope, nah, naw, no thanks, no thank you, disagree, i disagree, i do not think so
no: do not think so
hardly: rather not, i would rather not, afraid not, i am afraid not, incorrect, wrong, bad idea
dunno: idk, not sure/certain, unsure, no idea/clue, do not know, who knows, beats me, not a clue
dunno: can not tell/say, hard to say, could/might be anywhere, not really sure
and nothing: without/with/to success/luck/avail, without any success/luck, with/to no luck/avail
found it: card acquired, got the card/ace, foundit, bingo, eureka, jackpot, there it is
correction: i mean/meant, i meant to say, correction, make that, or rather, more like, typo
retraction: no wait, wait no, scratch/forget/ignore/disregard/strike that, never mind, nevermind
retraction: i am lying/kidding/joking, nvm, just kidding/joking, jk, kidding, actually no, or not
retraction: i lied, i was wrong, psych
sorry: oops, whoops, wait, actually, my bad/mistake, apologies, er, err, hold/hang on, sry
chat: hi, hello, hey, heya, hiya, yo, howdy, greetings, hi/hello/hey there, good morning/evening
chat: good afternoon/luck/game/job/work, nice work/job/one, great work/job, well done, gg, gl, hf
chat: thanks, thank you, thx, ty, cheers, thanks a lot, thank you so/very much, thanks so much, lol
chat: haha, hah, hehe, lmao, oh, ah, aha, ooh, um, umm, uh, hm, hmm, ugh, wow, yay, woo, woohoo
chat: well, anyway, btw, by the way, fyi, for what it is worth, just so you know, heads up, update
chat: no worries, do not worry, no rush, take your time, hurry, hurry up, come on, bye, brb, phew
chat: omg, damn, darn, argh, sigh, good/great/bad news, one sec/second/moment, have fun, guess what
chat: see you there/soon, be right back, moving on, let us do this, ready, note, status, as for
chat: split up, let us split, let us split up, let us split it, let us split the board/map/maze
maybe: perhaps, possibly, probably, prob, prolly, likely, most likely, presumably
earlier: before, but now, previously
now: still, currently, presently, at the moment, atm, for now, at present, right away
yet: so far, as yet, as of yet
too: also, as well, either, first, next
"""

_IGNORED = """
make/be sure to, remember to, do not forget to, just, really, already, definitely, certainly, surely
clearly, totally, completely, fully, entirely, thoroughly, carefully, pretty, quite, basically
literally, please, pls, plz, kindly, current, all along, the whole time, finally, at last
unfortunately, sadly, honestly, somewhere, someplace, exactly, precisely, directly, absolutely
for sure, for certain, no doubt, quickly, quick, fast, asap, again, twice, ever, at all
kind/sort of, kinda, sorta, a bit, a little bit, more, hidden, hiding, situated, tucked, tucked away
ahead, go ahead and, i think/guess/believe/reckon/bet/suspect/know/promise/swear, i would say/guess
i can confirm, like/as i said/mentioned/say, i told you, i am telling you, def, defo, ish, i repeat
i am sure/certain/positive/confident/guessing/thinking/betting/afraid, pretty/fairly sure
i am pretty/fairly/quite sure/certain/confident, my guess is, looks/seems like, it looks/seems like
turns out, it turns/turned out, it seems/appears that, if you want/like/can/could/would/prefer
if you do not mind, if possible, if that is ok/okay/alright/fine, if that works, if that helps
if that is ok/okay/alright/fine with you, if that works for you, when you can, when you get a chance
trust me, imo, both, highly, obviously, in fact
"""

NUMBERS = {
    word: str(number)
    for words in (
        "one two three four five six seven eight nine ten eleven twelve",
        "1st second third fourth fifth",
        "1st 2nd 3rd 4th 5th",
        "1 couple few",
        "1 deuce",
    )
    for number, word in enumerate(words.split(), 1)
}

_NOT_SLIPS = """
lift loft lent lest lefty least last lost list easy eat eats wet wept welt wrest wets sooth lover
loser loner lowed upped meddle muddle canter corned coroner cornet pot opt rights noting cart care
cord curd fond founds hear heard heat hears form stark stare threw button cleat tired cheek chick
later tale tame tape hate half three hive fund fine mind sure note sore cheat mission
"""
NOT_SLIPS = frozenset(_NOT_SLIPS.split())
"""Words that are one slip of the keys from a word of the grammar, and are meant as typed."""


def _phrases(listed: str) -> Iterator[tuple[str, ...]]:
    for phrase in filter(None, map(str.strip, listed.replace("\n", ",").split(","))):
        yield from product(*(word.split("/") for word in phrase.split()))


def _table(text: str) -> dict[tuple[str, ...], tuple[str, ...]]:
    table = {}
    for line in filter(None, text.splitlines()):
        meant, typed = line.split(":")
        table |= dict.fromkeys(_phrases(typed), tuple(meant.split()))
    return table


def _heads(text: str) -> set[str]:
    return {word for line in text.splitlines() for word in line.partition(":")[0].split()}


SPELLINGS = {typed: meant for (typed,), meant in _table(_SPELLINGS).items()}
"""Contractions and abbreviations, with the words that they are short for."""
PHRASES = _table(_PLACES + _CLAUSES + _REMARKS) | dict.fromkeys(_phrases(_IGNORED), ())
"""Typed phrases, with the grammar's words for them. Those that change no message have none."""
PLACE_WORDS = frozenset(_heads(_PLACES))
WORDS = PLACE_WORDS | _heads(_CLAUSES + _REMARKS)
"""The words of the grammar."""
