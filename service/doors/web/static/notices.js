// The terminal's notices as the system's notifications, while the user looks elsewhere.

export const isOn = () => localStorage.notify === "on" && window.Notification?.permission === "granted";

// Gives the reason when it cannot be turned on.
export async function toggle() {
  if (isOn()) return void localStorage.removeItem("notify");
  if (!window.Notification || !isSecureContext) return "Notifications need HTTPS and a browser that has them.";
  if ((await Notification.requestPermission()) !== "granted") return "Allow notifications in this site's settings.";
  localStorage.notify = "on";
}

export async function show({ text, critical }) {
  if (!isOn() || document.hasFocus()) return;
  // With a tag, several tabs make one notification.
  const options = { body: text, tag: text, icon: "static/icon.svg", requireInteraction: critical };
  const title = critical ? "Bardo: critical" : "Bardo";
  try {
    new Notification(title, options).onclick = () => window.focus();
  } catch {
    // Phones show them only through a service worker.
    const worker = await navigator.serviceWorker.register("static/notifier.js");
    if (worker.active) worker.showNotification(title, options);
    else worker.installing.onstatechange = () => worker.active && worker.showNotification(title, options);
  }
}
