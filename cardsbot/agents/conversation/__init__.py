"""PragmaticBot in open talk, on the one-card game.

A turn (`agent`) updates the dialogue state (`state`) on the partner's text (`understanding`), and
then chooses what to say (`policy`) by what each message is worth (`values`), or else moves
(`navigation`). The state holds the beliefs about the card and the partner (`partner_model`) and
what the partner knows (`listener_model`). `descriptions` has the RSA speaker, and `params` every
constant.

The bot searches the places where the card is likely and its partner is not likely to come first. It
takes the partner to be where it last said it was, fading into where its search should have led it.
Any claim may be wrong, a repeat is no new evidence, and each contradiction costs the partner
credit.
"""

from cardsbot.agents.conversation.agent import Conversation, ConversationAgent
from cardsbot.agents.conversation.params import ConversationParams
from cardsbot.agents.conversation.values import message_value

__all__ = ["Conversation", "ConversationAgent", "ConversationParams", "message_value"]
