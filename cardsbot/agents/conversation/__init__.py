"""PragmaticBot in open talk, on the one-card game.

`agent` has its turn, `partner_model` its beliefs, `listener_model` what its partner knows, `values`
what a message is worth, `descriptions` its RSA speaker, and `params` every constant.
"""

from cardsbot.agents.conversation.agent import Conversation, ConversationAgent
from cardsbot.agents.conversation.params import ConversationParams
from cardsbot.agents.conversation.values import message_value

__all__ = ["Conversation", "ConversationAgent", "ConversationParams", "message_value"]
