// Shows a code, and waits for its approval.

import "./emblem.js";
import { byId, copy, post } from "./page.js";

const POLL_MS = 1000;
const OTHER_TAB_MS = 1500;
const { host, port, command } = byId("asking").dataset;
const ssh = command || `ssh ${port === "22" || port === "0" ? "" : `-p ${port} `}${host || location.hostname}`;

// Not a reload, which would send again a form that led here.
const again = () => location.replace(location.pathname);

// After a failed return from the provider, its code is still in the address bar.
if (location.search) history.replaceState(null, "", "./");
byId("for-link").textContent = `${ssh} web`;
byId("command").onclick = async ({ currentTarget: line }) => line.classList.toggle("copied", await copy(line.textContent));
byId("again").onclick = again;

function stop(problem) {
  byId("how").textContent = problem.replaceAll("`", "");
  byId("code").textContent = "····-····";
  byId("left").value = 0;
  byId("command").hidden = true;
  byId("again").hidden = false;
}

// A code that is gone may have been spent by another tab, whose cookie is still on its way.
async function wait(until, wasGone = false) {
  byId("left").value = (until - Date.now()) / 1000;
  const answer = await post("code-answer");
  const gone = answer.status === 410;
  if (answer.user) again();
  else if (gone && wasGone) stop(answer.error);
  else setTimeout(wait, gone ? OTHER_TAB_MS : POLL_MS, until, gone);
}

const asked = await post("code");
if (asked.error) {
  stop(asked.error);
} else {
  if (asked.identity) {
    byId("how").textContent =
      `${asked.identity} has no account here yet. Approve this code to add it to yours, or give it to an admin.`;
    if (asked.caveat) byId("how").append(` ${asked.caveat}`);
  }
  byId("code").textContent = asked.code;
  const verb = Object.assign(document.createElement("span"), { textContent: `web approve ${asked.code}` });
  byId("command").replaceChildren(`${ssh} `, verb);
  wait(Date.now() + asked.seconds * 1000);
}
