// What every page uses. Addresses are relative, so the pages work under any subpath.

export const byId = (id) => document.getElementById(id);
export const isTouched = matchMedia("(pointer: coarse)").matches;
export const prefersStillness = matchMedia("(prefers-reduced-motion: reduce)").matches;

export async function post(route, body = {}) {
  try {
    const headers = { "Content-Type": "application/json" };
    const response = await fetch(route, { method: "POST", headers, body: JSON.stringify(body) });
    return { status: response.status, ...(await response.json()) };
  } catch {
    return { status: 0, error: "Bardo cannot be reached. Check the connection." };
  }
}

// False where the browser allows it only after a click.
export async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // Without TLS there is only the old way.
    const put = (event) => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
      event.stopPropagation();
    };
    window.addEventListener("copy", put, true);
    const done = document.execCommand("copy");
    window.removeEventListener("copy", put, true);
    return done;
  }
}
