"""rulemend in LangChain. It asks the endpoint at OPENAI_BASE_URL, with the key in OPENAI_API_KEY."""

from langchain_openai import ChatOpenAI
from pydantic import BaseModel

from rulemend.langchain import MendingParser


class Parcel(BaseModel):
    weight_kg: float
    fragile: bool


chain = MendingParser(Parcel).asking(
    ChatOpenAI(model="gpt-5-mini").bind_tools([Parcel], tool_choice="Parcel")
)
print(chain.invoke("Two and a half kilos of glasses"))
