"""Agents asking each other."""

import json
from typing import Annotated

from exf_weixin.agents.spec import AgentSpec
from exf_weixin.engine.tools import delegation
from exf_weixin.engine.tools.call import Call
from exf_weixin.engine.tools.declaring import everyone, tool
from exf_weixin.model import Json, Result


@tool(everyone)
async def list_agents(call: Call) -> Result:
    """List your teammates: the other agents that your user reaches from their phone with @name."""
    conversation = call.turn.conversation
    listed = [
        {"name": spec.alias} | (_particulars(spec) if call.is_owners else {})
        for spec in call.core.settings().agents_for(call.contact).values()
        if conversation.program or spec.id != conversation.lane.agent_id
    ]
    return Result(json.dumps(listed, ensure_ascii=False))


def _particulars(spec: AgentSpec) -> Json:
    return {"kind": spec.title, "directory": spec.cwd} | ({"host": spec.host} if spec.host else {})


@tool(everyone)
async def ask_agent(
    call: Call,
    agent: Annotated[str, "Its name, as in list_agents."],
    text: Annotated[str, "The whole task. The teammate is told your directory, if any, and knows nothing else."],
) -> Result:
    """Give a teammate a task and wait for its answer. Call this when the user asks you to have @someone do or check
    something. The user is on a phone and gets only your final answer, so include what the teammate found. Unless they
    named that teammate, they are asked first, which can take minutes."""
    return await delegation.ask_agent(call, agent, text)
