// An alert's page works without this. It marks the page once it is old, and a form while it is sent.
const loadedAt = Date.now(), { classList } = document.body;
setInterval(() => {
  const minutes = Math.floor((Date.now() - loadedAt) / 60000);
  classList.toggle("old", minutes > 0);
  Object.assign(document.getElementById("old"), { hidden: !minutes, textContent: `${minutes} min old. Refresh` });
}, 1000);
addEventListener("submit", () => classList.add("sending"));
addEventListener("pageshow", () => classList.remove("sending"));
