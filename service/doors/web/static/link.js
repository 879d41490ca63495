// A one-time link. Only a click spends it, and the button says whose it is.

import "./emblem.js";
import { byId, post } from "./page.js";

const secret = location.hash.slice(1);
addEventListener("hashchange", () => location.reload());

function fail({ error, status }) {
  byId("about").textContent = error.replaceAll("`", "");
  byId("enter").hidden = status === 410 || !byId("enter").textContent;
  byId("other").hidden = false;
}

const owner = await post("link-owner", { secret });
if (owner.error) {
  fail(owner);
} else {
  byId("about").textContent = "It works once. Go on only if you asked for it.";
  Object.assign(byId("enter"), { hidden: false, textContent: `Enter as ${owner.user}` }).focus();
  byId("enter").onclick = async () => {
    const answer = await post("link", { secret });
    if (answer.error) fail(answer);
    else location.replace("./");
  };
}
