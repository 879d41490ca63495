// The socket. It comes back by itself, to the same Golem and screen. Keys typed meanwhile are dropped,
// and the app is told so: it must not take the end of a line for the whole.

import { byId, prefersStillness } from "./page.js";

const SILENCE_MS = 8000;
const LONGEST_PAUSE_MS = 8000;
const STEADY_MS = 10000;
const PIECE_CHARS = 8000;
const IN_FLIGHT_MS = 1000; // a key this close to the last word from the server may not be in that word
const REPORT = /^\x1b\[[<IO]/; // of the mouse or the focus
const RESET = "\x1bc";

export class Connection {
  #socket = null;
  #retry = null;
  #failures = 0;
  #heardAt = Date.now();
  #openedAt = 0;
  #liveAt = null;
  #ended = false;
  #typedAt = 0;
  #midLine = false;
  #keysLost = false;

  constructor(terminal, handlers) {
    this.terminal = terminal;
    this.handlers = handlers;
    terminal.onResize(() => this.#sendState());
    document.addEventListener("visibilitychange", () => {
      this.#sendState();
      if (!document.hidden) this.#hurry();
    });
    addEventListener("online", () => this.#hurry());
    addEventListener("offline", () => this.#checkSoon());
    setInterval(() => this.#check(), 1000);
    this.#open();
  }

  send(kind, data) {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify([kind, data]));
  }

  type(text) {
    // Until the new picture comes, the user is typing into the old one.
    const cut = this.#liveAt === null ? this.#socket?.readyState !== WebSocket.OPEN : !this.#isLive();
    if (!REPORT.test(text)) {
      this.#typedAt = Date.now();
      this.#keysLost ||= cut && !this.#ended;
    }
    if (cut) return;
    this.#admitLoss();
    const characters = [...text];
    for (let at = 0; at < characters.length; at += PIECE_CHARS) {
      this.send("stdin", characters.slice(at, at + PIECE_CHARS).join(""));
    }
  }

  #isLive() {
    return document.body.dataset.link === "live";
  }

  #admitLoss() {
    if (this.#keysLost) this.send("lost", true);
    this.#keysLost = false;
  }

  #sendState() {
    this.send("resize", { width: this.terminal.cols, height: this.terminal.rows });
    this.send("hidden", document.hidden);
    if (this.handlers.touch) this.send("touch", true);
  }

  #open() {
    const url = new URL("ws", location.href);
    url.protocol = url.protocol.replace("http", "ws");
    const place = JSON.parse(sessionStorage.place ?? "{}");
    const query = { width: this.terminal.cols, height: this.terminal.rows, ...place };
    url.search = new URLSearchParams(prefersStillness ? { ...query, still: "" } : query);
    this.#retry = null;
    this.#ended = false;
    this.#heardAt = this.#openedAt = Date.now();
    this.#socket = Object.assign(new WebSocket(url), {
      binaryType: "arraybuffer",
      onopen: () => this.#sendState(),
      onmessage: ({ data }) => this.#take(data),
      onclose: () => this.#lose("The connection was lost."),
    });
  }

  #take(data) {
    this.#heardAt = Date.now();
    if (typeof data !== "string") {
      this.#liveAt = this.#heardAt;
      if (!this.#isLive()) {
        this.#admitLoss();
        this.terminal.write(RESET);
        document.body.dataset.link = "live";
        this.terminal.focus(); // the curtain's button may have had the keys
      }
      this.terminal.write(new Uint8Array(data));
      return;
    }
    const [kind, body] = JSON.parse(data);
    if (kind === "mark") {
      // A hidden page draws only now and then, and must still be told of notices.
      if (document.hidden) this.send("mark", body);
      else this.terminal.write("", ((socket) => () => socket === this.#socket && this.send("mark", body))(this.#socket));
    } else if (kind === "farewell") {
      if (body.then === "retry") this.#lose(body.text);
      else this.#end(body.text, body.then);
    } else {
      if (kind === "place") {
        const { typing, title, ...place } = body;
        this.#midLine = typing;
        sessionStorage.place = JSON.stringify(place);
      }
      this.handlers[kind]?.(body);
    }
  }

  #drop() {
    clearTimeout(this.#retry);
    this.#retry = null;
    if (this.#socket) Object.assign(this.#socket, { onmessage: null, onclose: null }).close();
    this.#socket = null;
    this.handlers.gone();
  }

  async #lose(why) {
    this.#keysLost ||= this.#isLive() && (this.#midLine || this.#typedAt > this.#heardAt - IN_FLIGHT_MS);
    this.#drop();
    if (this.#heardAt - this.#openedAt > STEADY_MS) this.#failures = 0;
    const pause = Math.min(400 * 2 ** this.#failures++, LONGEST_PAUSE_MS) * (0.5 + Math.random() / 2);
    this.#retry = setTimeout(() => this.#open(), pause);
    if (document.body.dataset.link !== "lost") this.#show("lost", "NOT LIVE", why, "Try now", () => this.#hurry());
    const asked = await fetch("session").catch(() => null);
    if (asked?.status === 401) this.#end("Your session has ended.", "sign-in");
  }

  #end(why, then) {
    this.#drop();
    this.#ended = true;
    this.terminal.write(RESET);
    if (then === "sign-in") {
      this.handlers.notice({ text: why, critical: true });
      this.#show("ended", "SIGNED OUT", why, "Sign in", () => location.reload());
    } else {
      this.#show("ended", "CLOSED", why, "Open again", () => this.#ended && this.#open());
    }
    byId("curtain-button").focus();
  }

  #hurry() {
    if (this.#retry === null) return;
    clearTimeout(this.#retry);
    this.#open();
  }

  // Loopback and tunnels outlive the network, so being offline is only a reason to listen harder.
  #checkSoon() {
    this.#heardAt = Math.min(this.#heardAt, Date.now() - SILENCE_MS / 2);
  }

  #check() {
    if (this.#socket && Date.now() - this.#heardAt > SILENCE_MS) this.#lose("The server has gone silent.");
    this.#showAge();
  }

  #showAge() {
    if (this.#isLive()) return;
    const age = this.#liveAt === null ? "" : `This picture is ${Math.round((Date.now() - this.#liveAt) / 1000)} s old. `;
    byId("curtain-age").textContent = this.#ended ? "" : `${age}Reconnecting…`;
  }

  #show(link, title, text, button, onclick) {
    document.body.dataset.link = link;
    document.title = `${title} · Bardo`;
    byId("curtain-title").textContent = title;
    byId("curtain-text").textContent = text;
    Object.assign(byId("curtain-button"), { hidden: false, textContent: button, onclick });
    this.#showAge();
  }
}
