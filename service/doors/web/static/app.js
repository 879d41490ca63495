// Wires the screen, the keys and the connection together.

import { Connection } from "./connection.js";
import { sound } from "./drone.js";
import { connectKeys } from "./keys.js";
import { connectLinks } from "./links.js";
import * as notices from "./notices.js";
import { byId, copy, isTouched, post } from "./page.js";
import { openScreen } from "./screen.js";
import { connectTouch } from "./touch.js";

const HINT_MS = 8000;
const { terminal, zoom } = await openScreen(byId("terminal"));

function hint(text) {
  byId("hint").textContent = text;
  setTimeout(() => byId("hint").textContent === text && byId("hint").replaceChildren(), HINT_MS);
}

function download({ name, text }) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

const keyboard = connectKeys(terminal, (text) => connection.type(text));
const connection = new Connection(terminal, {
  touch: isTouched ? connectTouch(terminal, (kind, data) => connection.send(kind, data), keyboard) : null,
  links: connectLinks(terminal),
  place: ({ name, title }) => (document.title = [name, title, "Bardo"].filter(Boolean).join(" · ")),
  notice: notices.show,
  file: download,
  drone(drone) {
    byId("drone").ariaPressed = String(drone.on);
    sound(drone);
  },
  gone: () => sound({ hertz: [] }),
});

// OSC 52. It only ever writes: the server cannot ask what the clipboard holds.
terminal.parser.registerOscHandler(52, (data) => {
  const text = new TextDecoder().decode(Uint8Array.from(atob(data.split(";")[1]), (byte) => byte.charCodeAt(0)));
  const attempt = async () => (byId("copy").hidden = await copy(text));
  byId("copy").onclick = attempt;
  attempt().then((done) => hint(done ? "Copied." : "Not copied yet: this browser wants a click on “copy now”."));
  return true;
});

byId("smaller").onclick = () => zoom(-1);
byId("larger").onclick = () => zoom(1);
byId("drone").onclick = () => connection.send("drone", byId("drone").ariaPressed !== "true");
byId("notify").ariaPressed = String(notices.isOn());
byId("notify").onclick = async () => {
  hint((await notices.toggle()) ?? "");
  byId("notify").ariaPressed = String(notices.isOn());
};
byId("sign-out").onclick = async () => {
  const { error } = await post("sign-out");
  if (error) return hint(`Not signed out. ${error}`);
  sessionStorage.clear();
  location.reload();
};
// The keys stay with the terminal.
document.querySelector("footer").addEventListener("mousedown", (event) => event.preventDefault());

if (!isTouched) hint("Alt+T, W, N, Q stand for Ctrl+T, W, N, Q · Alt+1…0 for F1…F10");
terminal.focus();
window.terminal = terminal; // the screen is a canvas, so this is how a script reads it
