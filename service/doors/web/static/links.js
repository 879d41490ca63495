// Links. The app names each with its whole address, so one that wraps opens whole, and other text is none.

import { byId } from "./page.js";
import { cellAt, covers } from "./screen.js";

export function connectLinks(terminal) {
  const screen = terminal.element.querySelector(".xterm-screen");
  let links = [];
  const linkAt = (event) => links.find(({ area }) => covers(area, cellAt(terminal, event)));
  screen.addEventListener("mousemove", (event) => (screen.style.cursor = linkAt(event) ? "pointer" : ""));
  screen.addEventListener("click", (event) => {
    if (linkAt(event) && !event.shiftKey) open(linkAt(event).url, "_blank", "noopener,noreferrer");
  });

  return (offered) => {
    links = offered.filter(({ url }) => /^https?:\/\//i.test(url));
    Object.assign(byId("open-link"), { hidden: !links.length, href: links[0]?.url ?? "" });
  };
}
