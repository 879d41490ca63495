// A service worker that exists only to own notifications. It caches nothing and sees no request.

addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(clients.matchAll({ includeUncontrolled: true }).then(([page]) => page?.focus()));
});
