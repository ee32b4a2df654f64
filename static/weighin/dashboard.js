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
