"""The words that the grammar knows.

Each line of a table gives some of the grammar's words, a colon, and the typed words and phrases
that mean the same, if any. In a phrase, `a/b` is either word. The longest phrase that fits is
taken.
"""

from collections.abc import Iterator
from itertools import product

_SPELLINGS = """
are: r
are not: arent, werent
bottom: btm, bttm, bott
can not: cant, cannot, couldnt
did not: didnt
do not: dont, doesnt
going to: gonna
have not: havent, hasnt, havnt
have to: gotta
here is: heres
i am: im, iam
i have: ive
i will: ill, imma, ima
i would: id
is not: isnt, aint
it is: its, tis, itz
left: lft, lef
let me: lemme
let us: lets
middle: mid, ctr, center, centre, central, cntr
not: nt
nothing: nothin, nuthin, nuthing, nuffin, nthing, nada, zilch, zip
right: rite, rght, ritgh, rt, rigt
should not: shouldnt
that is: thats
the: da, tha
there is: theres
top: tp
want to: wanna
was not: wasnt
what: wat, wut
what is: whats
where: wher, whre
where is: wheres
will not: wont, wouldnt
you: u, yu, yall
you are: youre
you have: youve
you will: youll
your: ur
"""

_PLACES = """
left right corner wall loop half away:
all: whole, entire, every inch/square/bit
at: in, on, inside, within, along, into, onto, against, across, throughout, touching
at it: on top of it, on top of the card/ace
at the: up/down the, all over the
beside: above, below, under, underneath, beneath, behind, past, in front of
big: long, narrow, skinny, thin, wide, open, little, small, large, tiny, short, main, outer, inner
big: enclosed, single, vertical, horizontal
board: page, map, maze, grid, screen, gameboard, game board, world, level, window, view, field
board: display
bottom: lower, bottommost, lowermost, lowest, south, southern, southernmost, southward, southwards
bottom: down low, low down, way down, below/under middle, below/under the middle, down of middle
bottom edge: last row
bottom left side: sw, bot left, bl, bottom/lower l
bottom right side: se, bot right, br, bottom/lower are, lower right
c_room: c, c room, c shaped/looking room/box, c shape/shaped
column: col, columns, cols
deadend: dead end, cul de sac
down: low
edge: border, boundary
entrance: entry, opening, door, doorway, exit, gap
feature: rectangle, line, spot, nook, alcove, pocket, bend, junction, structure, path, enclosure
feature: walls, rooms
from: off
halfway: midway, half way, halfway/midway up/down, half way up/down
hall: hallway, corridor, passage, passageway, tunnel, aisle, lane
left edge: first/1st column
left of: just left of
left side: west, western, westward, westwards, leftward, leftwards, lefthand, lhs
middle: centered, centred, centrally, centermost
near: around, round, toward, towards, by, almost, nearly, roughly, approximately, close/closer to
near: next to, beside, slightly, not far from/off, not too/very/that far from/off, nearer, more to
near middle: off middle
of the board: of the picture/image/group, of the group of pictures
over: way, off to, out on/in/by, further, farther, back in/on/at/to
precise: very, far, exact, dead, extreme, all the way, furthest, farthest, smack, bang, smack dab
precise bottom: all the way down
precise left side: leftmost, leftest, westernmost
precise right side: rightmost, rightest, easternmost
precise top: all the way up
relative: just/already/next/first left/right
reverse_c: reverse/reversed/backward/backwards c, reverse/reversed/backward/backwards c room
right edge: last column
right of: just right of
right side: east, eastern, eastward, eastwards, rightward, rightwards, righthand, rhs
room: box, chamber
row: rows
side: hand side, part, area, section, region, quadrant, quarter, portion, end, zone, sector, most
side: sides, areas, parts, bit
sideways_c: sideways c, sideways c room
sideways_f: sideways f, sideways f room
square: squares, space, spaces, block, blocks, step, steps, tile, tiles, cell, cells
t_room: t room, t shaped/looking room/box, t shape/shaped
the u_room: the you, the you room, the you shaped/looking room/box, the you shape/shaped
top: upper, topmost, uppermost, highest, north, northern, northernmost, northward, northwards
top: up high, high up, way up, above middle, above the middle, up of middle, the upper end
top edge: first/1st row
top left side: nw, tl, ul, top/upper l, t left
top right side: ne, tr, top/upper r, t right, upper right, top/upper are
u_room: you room, you shaped/looking room/box, you shape/shaped
up: high
"""

_CLAUSES = """
i us you your the of to for with about only mind am are be been being did would let how why try:
coming leave jack queen king circle had out:
a: an
am: am actually
am at: am lost in/at/on, am lost somewhere in/at/on
ace: the ace
and: plus, n, as well as
anything: any, any luck/sign/joy/news/progress/update/updates, any sign of it, something
anything: any sign of the card/ace
anywhere: everywhere
are you near: are you close/nearby
are you near the: are you close to the
but: however, though, although, whereas
can: could, may, might
can you: feel free to, it would be great/good/nice/helpful if you could/can/would
can you: would/will you be able/willing to, are you able/ok/happy to
cannot: can/could not, am unable to, failed to
cards: the cards
clubs: club
come: come over/back/down/up, get over, hurry to/over, meet/join/find me, come get/find/join me
come: meet
come to: get to
diamonds: diamond
didnt: did/have/has/had not, never, have yet to, am yet to
do: does
done: finished, complete, completed, exhausted
dont: do/does not
dont have: do/does not seem/appear to have
doubt: i do not think/believe, do not think/believe, i doubt, i highly/really doubt, no way/chance
doubt: zero/little chance, there is no/zero/little chance/way, it is unlikely
doubt: it is highly/very unlikely
dropped: drop, put, put down, dropping, placed, discarded
empty: dry, clear, clean, bare, barren, blank, a bust, bust, a dud, ruled out, eliminated, useless
empty: a lost cause, out of the question, a waste, a waste of time, pointless, a no, a no go
empty: empty handed, all clear, no good, a wash, toast, fruitless, a red herring, a washout
empty: out of the picture
except: anywhere/anything/everything but/except, anywhere other than
find: managed/manage to find, see, locate, finding, seeing
found: saw, seen, spotted, located, discovered, came/come across, stumbled on/upon, uncovered
found it: walked/stepped/landed on/onto it, walked/stepped/landed on/onto the card/ace
found nothing: came up dry, came/turned up empty, came up empty handed, drew a blank
go: head, move, walk, run, proceed, make my/your way, go/head back
go to: move/go/head on to, move/go onto
going: heading, headed, moving, walking, running, on my way, omw, making my way, en route
going: proceeding
going to: heading/headed/making for, moving/going/heading on to, moving/going onto
got: picked up, grabbed, took, collected
got it: picked it up
hand: hands
hardly: not just/only/necessarily/quite/exactly/really/entirely/completely/always/definitely
have: has, hold, holding, carrying, am holding/carrying, have got, own
hearts: heart
here: over/in/up/down here
i am: come to me
i am at: i at/in/on
i am going: i am off
i am near: i near
i dropped: i left, i have left
i want: i like
i will: my plan is to, i would better, i am thinking of/about, my turn to
i will be: i will be
i will take: dibs, i call dibs
if: whether
impossible: not possible, unwinnable, hopeless
instead: rather
is: s, is lying, lies, sits, appears/seems to be, turns/turned out to be, is going to be
is: has/got to be, appear/seem to be, has/have got to be, have to be, looks, seems, appears
is: came/turned up, must/will be, is like, is actually
is empty: is/was a dead end, is out
is not: do/does not seem/appear to be, is unlikely to be, is highly/very unlikely to be
it: card, the/that/our/this card, the target/goal/prize, the darn/damn thing/card, this
it: card/ace location/position, card/ace is location/position, the card/ace is location/position
it is impossible: can not be done/won, it/this can not be done/won, we can not win, no way to win
know: idea, clue, remember
man: men, guy
me: myself
mean: meant
mine: all mine
my: our
my position: my spot/square/place
need: needed, missing, am/are missing, lack
not: neither, no longer, not even, instead of, rather than, as opposed to
nothing: none, nowhere, zero luck, no card/cards/ace/luck/sign/trace/joy/dice/success, zero
nothing: not a thing, no sign/trace of it, no sign/trace of the card/ace, nothing at all
nothing: not a trace, nothing to see/report/find
nothing at: negative on/at/in/for
object: dot, dots, figure, item, subject, pictures, circles, loveseat, armchair, bench, furniture
object: person, gentleman, image, the one, chair, desk, sofa, couch, settee, table, fan, seat
object: picture, photo, the/a man/guy/men, beard, glasses
or: nor, slash
partner: my partner, teammate, buddy, friend, mate, pal, dude, bro
position: location, coordinates, coords
possible: doable, winnable
relative: over the top
remains: remaining
rest: the rest, the other side/half, everything else, the others, the remainder
rule: cross, count, write, tick, mark
said: told me/you, say, thought, hoped, hope, wish, was hoping/thinking, assumed, figured
search: check, look, explore, scan, sweep, comb, scout, investigate, inspect, look/check through
search: check out, have/take a look, keep looking/searching, continue searching, clear out, hunt
searched: checked, looked, explored, scanned, swept, combed, scoured, covered, cleared, tried
searched: visited, went/been/gone/looked/walked through/over, been all over, checked out, scouted
searching: checking, looking, exploring, scanning, sweeping, combing, scouting, trying, clearing
searching: covering, taking, doing, handling, working, focusing, hunting, checking out
several: some
shade: black, grey, gray, red, blue, green, brown, white, dark, darker, darkest, largest, biggest
shade: smallest, lightest, light, lighter, pale, medium, orange, yellow, purple, bald
should: must, ought to, had better, better, need/needs to, have/has to, might/may want to
skip: forget, forget about, ignore, avoid, scratch, give up, rule out, cross off/out, count out
skip: write off, cancel, eliminate, do not bother, do not bother with, stay out of
skip: stay/keep away from, so much for, no need/point/use, no need to, do not waste time
skip: do not waste your time, not worth, steer clear of, enough of/with
skip: am avoiding/skipping/ignoring/abandoning, skipping, abandon
skip searching: stop/quit searching/looking/checking
skip the: never mind the
so: then, because, cause, cuz, since, while, therefore, meanwhile, which means, that means
spades: spade
specific: more specific/precise/exact/detail/details, narrow it/that down, clarify, elaborate
specific: details, info, information, directions, hint, a/another hint, say that/it again
specific: repeat that, come again
standing: starting, started, spawned, stuck, waiting, sitting, stand, positioned, ended up
standing: wandering, began, arrived, reached, made it, moved, got to, hanging, hanging out
standing: roaming
start: begin, start off
stay: remain, wait for me
stay at: wait at/in/on/by/near
suit: suits
switch: change
switch side: swap/trade sides/halves, switch/change halves, swap over/around
take: cover, handle, get, grab, take care of, focus, concentrate, work, tackle, claim, stick
take: work my/your way, get started, call, collect, pick, choose, go for/with, stick with, aim for
take: take over, finish, continue, keep, help with, help me/out with
tell: let me know, tell me, say when, shout, ping me, describe, give me, share
that: those, these
there: over/in/up/down there
think: reckon, believe, suppose
through: thru
want: would like, prefer, would prefer/rather, suggest, propose, vote, vote for, recommend
was: were, has/had been
wasted: wasted time, wasted my time, struck out, gave up, wasted ages/time/moves, lost time
we: we both, both of us
went: walked, came from
what: which
what do you: whatcha, whatchu
where: whereabouts, where abouts, wheres
where are you: wya, wru, where you at, where u at, where ya at, where are ya
will: am happy/glad/willing to, volunteer to, shall, am/are going to, going to be the one to
will: plan/intend to, am about/planning to
withdraw: i take that/it back
would be: should be
would you mind: would/do you mind, mind
you take: your job/task is
you will: your job/task is to
yours: all yours
"""

_REMARKS = """
and nothing: without/with/to success/luck/avail, without any success/luck, with/to no luck/avail
chat: hi, hello, hey, heya, hiya, yo, howdy, greetings, hi/hello/hey there, good morning/evening
chat: good afternoon/luck/game/job/work, nice work/job/one, great work/job, well done, gg, gl, hf
chat: thanks, thank you, thx, ty, cheers, thanks a lot, thank you so/very much, thanks so much, lol
chat: haha, hah, hehe, lmao, oh, ah, aha, ooh, um, umm, uh, hm, hmm, ugh, wow, yay, woo, woohoo
chat: well, anyway, btw, by the way, fyi, for what it is worth, just so you know, heads up, update
chat: no worries, do not worry, no rush, take your time, hurry, hurry up, come on, bye, brb, phew
chat: omg, damn, darn, argh, sigh, good/great/bad news, one sec/second/moment, have fun, guess what
chat: see you there/soon, be right back, moving on, let us do this, ready, note, status, as for
chat: split up, let us split, let us split up, let us split it, let us split the board/map/maze
correction: i mean/meant, i meant to say, correction, make that, or rather, more like, typo
dunno: idk, not sure/certain, unsure, no idea/clue, do not know, who knows, beats me, not a clue
dunno: can not tell/say, hard to say, could/might be anywhere, not really sure
earlier: before, but now, previously
found it: card acquired, got the card/ace, foundit, bingo, eureka, jackpot, there it is
good: great, cool, nice, perfect, awesome, excellent, sweet, wonderful, brilliant, fantastic
hardly: rather not, i would rather not, afraid not, i am afraid not, incorrect, wrong, bad idea
maybe: perhaps, possibly, probably, prob, prolly, likely, most likely, presumably
no: negative, nope, nah, naw, no thanks, no thank you, disagree, i disagree, i do not think so
no: do not think so
now: still, currently, presently, at the moment, atm, for now, at present, right away, rn
ok: okie/okey dokie, be right there, i agree with that/you, i agree with that plan, okay, okey, kk
ok: okie, oki, alright, all right, sure, sure thing, fine, deal, agreed, agree, i agree, understood
ok: roger, roger/copy that, copy, okok, gotcha, got you, noted, sounds good/great/fine/perfect
ok: sounds like a plan, works for me, that works, makes sense, no problem/prob/probs, np
ok: fair enough, acknowledged, i understand, you got it, okay dokey, good idea/plan/call
ok: great idea/plan, fine by/with me, sounds good to me, righto, aight, confirmed, work for me
ok: sure why not, alrighty, that sounds good/great/fine/perfect, that is a plan, sounds ok/okay
retraction: no wait, wait no, scratch/forget/ignore/disregard/strike that, never mind, nevermind
retraction: i am lying/kidding/joking, nvm, just kidding/joking, jk, kidding, actually no, or not
retraction: i lied, i was wrong, psych
sorry: oops, whoops, wait, actually, my bad/mistake, apologies, er, err, hold/hang on, sry
too: also, as well, either, first, next
yes: yeah, yea, yep, yup, yah, ye, y, yeh, aye, correct, affirmative, indeed, true, of course
yes: i think/guess/believe so, you bet, uh huh, that is it, spot on, it sure is, ya
yet: so far, as yet, as of yet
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
    table: dict[tuple[str, ...], tuple[str, ...]] = {}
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
