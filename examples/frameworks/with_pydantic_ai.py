"""rulemend in Pydantic AI. It asks the endpoint at OPENAI_BASE_URL, with the key in OPENAI_API_KEY."""

from pydantic import BaseModel
from pydantic_ai import Agent

from rulemend.pydantic_ai import Mend


class Parcel(BaseModel):
    weight_kg: float
    fragile: bool


agent = Agent("openai-chat:gpt-5-mini", output_type=Parcel, capabilities=[Mend()])
print(agent.run_sync("Two and a half kilos of glasses").output)
