// Shows each <time> in the browser's time zone. The server writes UTC, which stays as the tooltip.

export {};

const local = new Intl.DateTimeFormat("en-GB", {
  day: "numeric", month: "short", year: "numeric", hour: "2-digit", minute: "2-digit", timeZoneName: "short",
});

function showLocalTimes() {
  for (const time of document.querySelectorAll("time")) {
    if (time.title) continue;
    time.title = time.textContent ?? "";
    time.textContent = local.format(new Date(time.dateTime));
  }
}

showLocalTimes();
// An import's preview arrives after the page has loaded.
new MutationObserver(showLocalTimes).observe(document.body, { childList: true, subtree: true });
