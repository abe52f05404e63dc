// Runs on every page of the console.

export {};

// Back can bring a page out of the browser's memory, with a person on it who has been erased since.
addEventListener("pageshow", (event) => {
  if (event.persisted) location.reload();
});

// A refused form's page answers a POST, so Back to it would offer to send that again. It leads to the form instead.
const formPage = document.querySelector("main")?.dataset.formPage;
if (formPage) history.replaceState(null, "", formPage);

const local = new Intl.DateTimeFormat("en-GB", {
  day: "numeric", month: "short", year: "numeric", hour: "2-digit", minute: "2-digit", timeZoneName: "short",
});

/** Shows each <time> in the browser's time zone. The server writes UTC, which stays as the tooltip. */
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
