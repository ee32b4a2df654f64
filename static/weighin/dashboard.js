for (const button of document.querySelectorAll("[data-copy]")) {
  button.hidden = !navigator.clipboard;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(document.getElementById(button.dataset.copy).value);
    button.textContent = "Copied";
  });
}

async function follow(panel) {
  const response = await fetch(panel.dataset.job).catch(() => null);
  if (response && response.status < 500) {
    const job = await response.json();
    // Not reload(), which would send the last form again.
    if (!["queued", "running"].includes(job.state)) return location.replace(location.pathname);
    panel.querySelector("progress").value = job.progress;
    panel.querySelector("[role=status]").textContent = job.message || "Waiting for a worker";
  }
  setTimeout(follow, 700, panel);
}
document.querySelectorAll("[data-job]").forEach(follow);

addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

const live = document.getElementById("live");
async function refresh() {
  const region = document.querySelector("[data-live]");
  // Replacing it would take the keyboard's focus away.
  if (live.checked && !document.hidden && !region.contains(document.activeElement)) {
    const html = await fetch(location.href).then((response) => response.text(), () => "");
    const fresh = new DOMParser().parseFromString(html, "text/html").querySelector("[data-live]");
    if (fresh && fresh.dataset.live !== region.dataset.live) return location.replace(location.pathname);
    if (fresh) region.replaceWith(fresh);
  }
  setTimeout(refresh, 4000);
}
if (live) {
  live.parentElement.hidden = false;
  setTimeout(refresh, 4000);
}

for (const button of document.querySelectorAll("[data-print]")) {
  button.hidden = false;
  button.addEventListener("click", () => print());
}

for (const form of document.querySelectorAll("[data-guard]")) {
  form.addEventListener("input", () => (form.dataset.guard = "dirty"));
  form.addEventListener("submit", () => (form.dataset.guard = ""));
  addEventListener("beforeunload", (event) => form.dataset.guard && event.preventDefault());
}

const source = document.querySelector(".code textarea");
source?.addEventListener("input", () => {
  const count = source.value.split("\n").length;
  if (source.rows === count + 2) return;
  source.rows = count + 2;
  source.previousElementSibling.textContent = Array.from({ length: count }, (_, at) => at + 1).join("\n");
});
for (const link of document.querySelectorAll("[data-line]")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    const lines = source.value.split("\n").slice(0, link.dataset.line);
    const end = lines.join("\n").length;
    source.focus({ preventScroll: true });
    source.setSelectionRange(end - lines.at(-1).length, end);
    const lineHeight = parseFloat(getComputedStyle(source).lineHeight);
    scrollBy(0, source.getBoundingClientRect().top + lines.length * lineHeight - innerHeight / 2);
  });
}
