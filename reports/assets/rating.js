// Saves each score as the rater gives it. Without this script, the form's
// buttons do the saving.

/** @param {HTMLFormElement} form */
function saveWhileRating(form) {
  const retryAfter = 3000;
  const status = form.querySelector("[role=status]");
  let unsaved = false;
  /** @type {Promise<void> | undefined} */
  let saving;

  /** @param {string} text */
  const tell = (text, style = "quiet") => {
    if (!status) return;
    status.textContent = text;
    status.className = style;
  };

  // One request at a time, so that an earlier score never arrives last.
  async function saveAll() {
    while (unsaved) {
      unsaved = false;
      const body = new URLSearchParams({ go: "nowhere" });
      for (const [name, value] of new FormData(form)) {
        body.set(name, String(value));
      }
      const code = await fetch(form.action, {
        method: "POST",
        body,
        signal: AbortSignal.timeout(10 * retryAfter),
      }).then(
        (response) => response.status,
        () => 503,
      );
      if (code !== 204) {
        unsaved = true;
        if (code < 500)
          return tell("Not saved: this link no longer works.", "failed");
        tell(
          "Not saved yet. Keep this page open; it tries again. If that lasts, ask whether your link has changed.",
          "failed",
        );
        setTimeout(save, retryAfter);
        return;
      }
      if (!unsaved) tell("Saved.");
    }
  }

  function save() {
    saving ??= saveAll().finally(() => (saving = undefined));
    return saving;
  }

  form.addEventListener("change", () => {
    unsaved = true;
    tell("Saving…");
    save();
  });

  // The page is left only once its scores are stored, so a server that is away
  // costs none of them.
  form.addEventListener("submit", async (event) => {
    if (!unsaved && !saving) return;
    event.preventDefault();
    await save();
    if (!unsaved) form.requestSubmit(event.submitter);
  });

  addEventListener("beforeunload", (event) => {
    if (unsaved || saving) event.preventDefault();
  });

  // Reloading, or the browser's Back, then comes to this page and not the next.
  history.replaceState(null, "", form.action);
}

for (const form of document.querySelectorAll("form")) {
  if (form.classList.contains("rating")) saveWhileRating(form);
}
