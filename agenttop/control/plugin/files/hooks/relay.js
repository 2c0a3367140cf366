// Hands Claude Code's events to `agenttop relay`, and carries out its answers. Every decision is made there.
// Whatever fails here, the event goes on as it would without the plugin.

import { PROGRAM } from "./program.js";

const ANSWER_TIMEOUT_MS = 120_000;
const START_TIMEOUT_MS = 5_000; // The first prompt waits for this answer.
const END_TIMEOUT_MS = 5_000; // The user waits for this one to get the terminal back.
const HOLD_TIMEOUT_MS = 600_000; // Claude Code allows no more.
const MOST_FAILED_LOOKS = 20; // A few fail while a session starts or ends.

const endings = new Map(); // These agents get an ending in place of each request, until they have reported.
const awaited = new Map(); // The agents that a parent waits for in the foreground, by the id of its call.
const reaches = new Map(); // For each watched folder, whom its files name, and the listing that this holds for.
let watch; // What agenttop asked us to watch. It is undefined while agenttop does not answer.
let lastSeen = "";
let lastHeld = "";
let lastMarkAt = 0;
let isLooking = false;
let failedLooks = 0;

// Returns agenttop's answer. It is empty if there is none.
async function ask($, event, details = {}, timeoutMs = ANSWER_TIMEOUT_MS) {
  try {
    const { transcriptPath } = await $.session.info();
    const stdin = JSON.stringify({
      hook_event_name: event,
      transcript_path: transcriptPath,
      cwd: await $.session.root(),
      ...details,
    });
    const { stdout } = await $.process.run([...PROGRAM, "relay"], { stdin, timeoutMs });
    return JSON.parse(stdout);
  } catch (error) {
    await noteFault($, `${event}: ${error}`);
    return {};
  }
}

// Leaves the fault where `agenttop doctor` finds it.
async function noteFault($, fault) {
  // Claude Code aborts our calls when it drops their event, as when an agent is ended in mid-report.
  if (watch && !fault.endsWith("aborted")) await $.fs.write(watch.faultFile, fault).catch(() => {});
}

async function listFolder($, folder) {
  if (!folder || !(await $.fs.exists(folder))) return [];
  return $.fs.list(folder);
}

async function listAgents($) {
  const agents = await $.agent.list();
  return agents.map(({ id, parentId, status }) => ({ id, parentId, status }));
}

// Returns whom the files in a watched folder name, or nothing if it is empty. It asks only when they have changed.
async function reachOf($, folder) {
  const files = await listFolder($, watch?.[folder]);
  if (files.length === 0) return undefined;
  const listing = JSON.stringify([await $.session.id(), files]);
  if (reaches.get(folder)?.listing === listing) return reaches.get(folder);
  const answer = await ask($, "reach");
  if (!answer[folder]) return { everyone: true }; // Nobody can be ruled out.
  reaches.set(folder, { ...answer[folder], listing });
  return reaches.get(folder);
}

// Says whether a file in the folder may concern one of these agents, or with none given, any that is listed.
async function mayConcern($, folder, ids) {
  const reach = await reachOf($, folder);
  if (!reach) return false;
  if (reach.everyone) return true;
  const parents = new Map((await listAgents($)).map(({ id, parentId }) => [id, parentId]));
  const lineage = new Set(ids ?? parents.keys());
  for (const id of lineage) lineage.add(parents.get(id));
  return reach.branches.some((id) => lineage.has(id));
}

// Asks only if an order may concern the event's agent, so that the usual event starts no process.
async function askUnderOrders($, event, details) {
  try {
    if (!(await mayConcern($, "ordersFolder", [details.agent_id, details.parent_id]))) return {};
    return await ask($, event, { ...details, agents: await listAgents($) });
  } catch (error) {
    await noteFault($, `${event}: ${error}`);
    return {};
  }
}

// Returns once the agent may go on, or has to end. A hook may wait this long only for a process, and not on a timer.
async function holdWhilePaused($, { agentId, tool, input }) {
  const call = { agent_id: agentId, tool_name: tool, tool_input: input };
  let answer = {};
  try {
    if (!(await mayConcern($, "pausesFolder", [agentId]))) return answer;
    do {
      const details = { ...call, agents: await listAgents($), heldSince: answer.heldSince };
      answer = await ask($, "hold", details, HOLD_TIMEOUT_MS);
    } while (answer.heldSince);
    return answer;
  } catch (error) {
    await noteFault($, `hold: ${error}`);
    return {};
  }
}

// Keeps the line under the prompt that says who is held.
async function showHeld($) {
  const marks = await listFolder($, watch.holdsFolder);
  const held = marks.map(({ name }) => name).filter((name) => !name.endsWith(".new")).join();
  if (held === lastHeld) return;
  const { text } = await ask($, "held");
  $.ui.status(text || undefined);
  lastHeld = held;
}

async function begin($) {
  const answer = await ask($, "start", {}, START_TIMEOUT_MS);
  watch = answer.watch && { ...answer.watch, session: await $.session.id() };
  lastMarkAt = 0;
  return answer;
}

// Reports the orders and the agents whenever either has changed, and makes the tool calls that come back.
async function look($) {
  if (watch.session !== (await $.session.id())) await begin($); // As after /clear.
  if (!watch) return;
  if (await mayConcern($, "ordersFolder")) {
    const orders = await listFolder($, watch.ordersFolder);
    const agents = await listAgents($);
    const seen = JSON.stringify([orders, agents]);
    if (seen !== lastSeen) {
      const { calls } = await ask($, "change", { agents });
      if (!calls) throw new Error("agenttop gave no answer");
      await Promise.all(calls.map((call) => $.tool.call(call)));
      lastSeen = seen;
    }
  } else {
    lastSeen = "";
  }
  await showHeld($);
  if (Date.now() - lastMarkAt >= watch.markEveryMs) {
    lastMarkAt = Date.now();
    if (await $.fs.exists($.plugin.root)) await $.fs.write(watch.markFile, "");
    else watch = undefined; // The plugin has been uninstalled.
  }
}

async function lookOnce($) {
  if (isLooking || !watch) return;
  isLooking = true;
  try {
    await look($);
    failedLooks = 0;
  } catch (error) {
    failedLooks += 1;
    if (failedLooks >= MOST_FAILED_LOOKS) {
      await noteFault($, `change: ${error}`);
      watch = undefined; // The mark then grows old, so agenttop knows that no order is carried out.
    }
  } finally {
    isLooking = false;
  }
}

// Tries each program in turn, and says whether one succeeded.
async function runFirst($, attempts) {
  for (const { argv, options } of attempts) {
    const done = await $.process.run(argv, options).catch(() => undefined);
    if (done?.exitCode === 0) return true;
  }
  return false;
}

// Puts a measurement in the form that the status line gets, so that agenttop reads only one.
function asStatusLineInput({ rateLimits, cost }) {
  const windows = rateLimits.map(({ kind, percentUsed, resetsAt }) => [
    kind,
    { used_percentage: percentUsed, resets_at: Date.parse(resetsAt) / 1000 },
  ]);
  return { rate_limits: Object.fromEntries(windows), cost: { total_cost_usd: cost?.usd } };
}

// Returns a tool's result as the model is to read it. Only the error of an agent that was waited for can change.
async function withReason($, block) {
  const agentId = awaited.get(block.tool_use_id);
  awaited.delete(block.tool_use_id);
  if (!agentId || !block.is_error || typeof block.content !== "string") return block;
  const { text } = await askUnderOrders($, "error", { agent_id: agentId, text: block.content });
  return text ? { ...block, content: text } : block;
}

export function register(on) {
  on("session.start", async ($, e, next) => {
    const { commands = [] } = await begin($);
    try {
      if (watch) $.clock.every(watch.lookEveryMs, () => lookOnce($));
      await lookOnce($);
      for (const command of commands) await $.command.register(command);
    } catch (error) {
      await noteFault($, `start: ${error}`);
    }
    return next(e);
  });

  on("session.end", async ($, e, next) => {
    await ask($, "end", {}, END_TIMEOUT_MS);
    return next(e);
  });

  on("command.run", { command: "top" }, async ($, e) => {
    const answer = await ask($, "top", { columns: e.presentation.columns });
    if (await runFirst($, answer.attempts ?? [])) return {};
    return { text: answer.otherwise ?? "agenttop did not answer. Run `agenttop doctor`.", isTextDisplayOnly: true };
  });

  on("skill.prompt", { skill: "agenttop:tune" }, async ($, e, next) => {
    const { text } = await ask($, "tune", { text: e.text });
    return text ? { text } : next(e);
  });

  on("session.measure", async ($, e, next) => {
    if (e.changed.includes("rateLimits") && e.rateLimits.length > 0) await ask($, "measure", asStatusLineInput(e));
    return next(e);
  });

  on("agent.spawn", async ($, e, next) => {
    const { deny } = await askUnderOrders($, "spawn", { agent_id: e.parentAgentId });
    if (deny) return { deny };
    const started = await next(e);
    if (started.agentId && !e.background) awaited.set(e.tool_use_id, started.agentId);
    return started;
  });

  on("session.append", { door: "tool-result" }, async ($, e, next) => {
    if (awaited.size === 0) return next(e);
    const content = await Promise.all(e.message.content.map((block) => withReason($, block)));
    return next({ ...e, message: { ...e.message, content } });
  });

  // This comes after the settings' hooks, so a guard that holds has done so by now.
  on("tool.check", async ($, e, next) => {
    const verdict = await next(e);
    if (!e.agentId || verdict.decision === "deny") return verdict;
    const answer = await holdWhilePaused($, e);
    if (answer.lastWords) endings.set(e.agentId, answer);
    return answer.deny ? { decision: "deny", reason: answer.deny } : verdict;
  });

  on("turn.step", async function* ($, e, next) {
    if (!e.agentId) return yield* next(e);
    const answer = endings.get(e.agentId) ?? (await askUnderOrders($, "step", { agent_id: e.agentId }));
    if (!answer.lastWords) return yield* next(e);
    const ending = { stopReason: "end_turn", usage: null };
    yield { kind: "text", index: 0, text: answer.lastWords };
    yield { kind: "stop", ...ending };
    return { turnId: e.turnId, index: e.index, answer: answer.lastWords, toolUses: [], ...ending };
  });

  on("agent.report", async ($, e, next) => {
    const details = { agent_id: e.agentId, parent_id: e.parentAgentId, text: e.text };
    const ending = endings.get(e.agentId);
    endings.delete(e.agentId);
    if (ending) return next({ ...e, text: ending.lastWords });
    const { text } = await askUnderOrders($, "report", details);
    return next(text ? { ...e, text } : e);
  });
}
