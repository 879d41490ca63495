// The signing page. The server says what to ask of the wallet, and what came of it; this only carries both.

import { byId, copy, post } from "./page.js";
import { failureOf, wallets, watchWallets } from "./wallets.js";

const LOOK_MS = 1000;
const ANSWER_TRIES = 5;
const OPEN = ["waiting", "signing", "sent"];

const secret = location.hash.slice(1);
const tab = tabName();
let view = null, problem = "", gone = false, busy = false;

// It outlasts a reload, so that this tab keeps the link that it has pressed.
function tabName() {
  const fresh = crypto.getRandomValues(new Uint32Array(6)).join("-");
  try {
    return (sessionStorage.signingTab ??= fresh);
  } catch {
    return fresh;
  }
}

const rest = (ms) => new Promise((done) => setTimeout(done, ms));
const provider = () => wallets()[Math.max(byId("wallets").selectedIndex, 0)].provider;

function element(tag, text, properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

function show(id, text) {
  if (byId(id).textContent !== (text || "")) byId(id).textContent = text || "";
  byId(id).hidden = !text;
}

async function tell(route, more = {}) {
  const answer = await post(route, { secret, tab, ...more });
  gone ||= answer.status === 410;
  if (answer.error) problem = answer.error.replaceAll("`", "");
  else if (answer.version > (view?.version ?? -1)) {
    [view, problem] = [answer, ""];
    drawTerms();
  } else if (answer.version === view.version) view.seconds = answer.seconds;
  draw();
  return answer;
}

function drawTerms() {
  const rows = view.facts.flatMap(([name, text]) => {
    const value = element("dd", text);
    value.dataset.name = name;
    return [element("dt", name), value];
  });
  byId("facts").replaceChildren(...rows);
  const steps = view.steps.map(({ label, tx }, index) => {
    const past = index < view.at || view.stage === "done";
    const item = element("li", label, { className: past ? "past" : index === view.at ? "now" : "" });
    if (tx) item.append(element("small", tx));
    return item;
  });
  byId("steps").replaceChildren(...steps);
  byId("steps").hidden = steps.length < 2 && !view.steps[0].tx;
}

function draw() {
  const step = view?.steps[view.at], found = wallets();
  const asking = !gone && (view?.stage === "waiting" || (view?.stage === "signing" && (busy || step.repeatable)));
  const stranded = view?.stage === "signing" && !asking && " If it shows no request, ask Bardo for a new link.";
  document.body.dataset.stage = gone ? "gone" : (view?.stage ?? "");
  show("title", view?.title ?? (problem ? "Nothing to sign" : "Checking the link…"));
  show("warning", view?.warning);
  show("note", problem || (view?.note ?? "") + (stranded || ""));
  byId("note").className = problem || view?.troubled ? "bad" : view?.stage === "done" ? "good" : "";
  const wrongChain = asking && found.length && view.trouble === "wrong_chain";
  show("switch", wrongChain && `Switch my wallet to ${view.chain}`);
  show("sign", asking && found.length && (busy ? "Look at your wallet…" : step.label));
  show("onward", !gone && view?.onward);
  for (const id of ["switch", "sign", "onward"]) byId(id).disabled = busy;
  byId("walletless").hidden = !asking || found.length > 0;
  byId("choice").hidden = !asking || found.length < 2;
  for (const { name } of found.slice(byId("wallets").length)) byId("wallets").append(element("option", name));
  const minutes = Math.max(Math.ceil(view?.seconds / 60), 1);
  show("foot", asking && `Asked for by ${view.user}. Go on only if you expected it. Good for ${minutes} more min.`);
}

// The flag is set before anything is awaited, so the second of two presses finds it. The server checks too.
function onPress(id, work) {
  byId(id).onclick = async () => {
    if (busy) return;
    [busy, problem] = [true, ""];
    draw();
    const at = view.at;
    try {
      await work(at);
    } catch (error) {
      await answer({ at, failure: failureOf(error) });
    }
    busy = false;
    draw();
  };
}

// The wallet has acted by now, so a dropped connection must not lose what it said.
async function answer(body) {
  for (let tries = 0; tries < ANSWER_TRIES; tries++) {
    if (![0, 503].includes((await tell("sign-answer", body)).status)) return;
    await rest(LOOK_MS);
  }
}

async function sign(at) {
  const wallet = provider();
  const [account = ""] = await wallet.request({ method: "eth_requestAccounts" });
  const chain = Number(await wallet.request({ method: "eth_chainId" })) || 0;
  const { request } = await tell("sign-begin", { at, account, chain_id: chain });
  if (request) await answer({ at, result: await wallet.request(request) });
}

onPress("sign", sign);
onPress("switch", async (at) => {
  const params = [{ chainId: `0x${view.chain_id.toString(16)}` }];
  await provider().request({ method: "wallet_switchEthereumChain", params });
  await sign(at);
});
onPress("onward", async () => {
  const next = await post("sign-next", { secret, tab });
  if (next.error) problem = next.error;
  else location.replace(`#${next.secret}`);
});
byId("copy").onclick = async () => (await copy(location.href)) && show("copy", "Copied");
addEventListener("hashchange", () => location.reload());
watchWallets(draw);

while (!gone && (view === null || OPEN.includes(view.stage))) {
  const looked = await tell("sign-view");
  await rest(LOOK_MS);
  if (looked.error && !gone) problem = "";
}
