"""PragmaticBot in open talk, on the one-card game.

A turn (`agent`) updates the dialogue state (`state`) on the partner's text (`understanding`), and
then chooses what to say (`policy`) by what each message is worth (`values`), or else moves
(`navigation`). The state holds the beliefs about the card and the partner (`partner_model`) and
what the partner knows (`listener_model`). `descriptions` has the RSA speaker, and `params` every
constant.
"""

from cardsbot.agents.conversation.agent import Conversation, ConversationAgent
from cardsbot.agents.conversation.params import ConversationParams
from cardsbot.agents.conversation.values import message_value

__all__ = ["Conversation", "ConversationAgent", "ConversationParams", "message_value"]
