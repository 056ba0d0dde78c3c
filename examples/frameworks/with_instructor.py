"""rulemend in Instructor. It asks the endpoint at OPENAI_BASE_URL, with the key in OPENAI_API_KEY."""

import instructor
from openai import OpenAI
from pydantic import BaseModel

from rulemend.instructor import mend


class Parcel(BaseModel):
    weight_kg: float
    fragile: bool


client = mend(instructor.from_openai(OpenAI()))
parcel = client.create(
    model="gpt-5-mini",
    response_model=Parcel,
    messages=[{"role": "user", "content": "Two and a half kilos of glasses"}],
)
print(parcel)
