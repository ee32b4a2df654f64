// Comforts only. Every page works without this file.
const form = document.querySelector("form");

// A page restored by the Back button may be one that has been answered since.
addEventListener("pageshow", (event) => event.persisted && location.reload());

function matches(answers, { any_of, at_least, at_most }) {
  if (any_of.length) return answers.some((answer) => any_of.includes(answer));
  const number = Number(answers[0]?.replace(",", ".").replace("−", "-").trim() || NaN);
  return number >= (at_least ?? -Infinity) && number <= (at_most ?? Infinity);
}

function showApplicableQuestions() {
  for (const question of document.querySelectorAll("[data-show-if]")) {
    const given = new FormData(form);
    const rule = Object.entries(JSON.parse(question.dataset.showIf));
    question.hidden = !rule.every(([name, match]) => matches(given.getAll(name), match));
    question.querySelector(".only-if").hidden = true;
    for (const input of question.querySelectorAll("input, textarea")) input.disabled = question.hidden;
  }
}
form?.addEventListener("input", showApplicableQuestions);
showApplicableQuestions();

// A captcha token lasts two minutes, so it is fetched on submitting. A slow one is not waited for.
const captcha = document.querySelector("[data-site-key]");
captcha?.form.addEventListener("submit", async (event) => {
  if (!window.grecaptcha?.execute) return;
  event.preventDefault();
  const token = grecaptcha.execute(captcha.dataset.siteKey, { action: "consent" });
  const patience = new Promise((resolve) => setTimeout(resolve, 5000, ""));
  captcha.value = await Promise.race([token, patience]).catch(() => "");
  HTMLFormElement.prototype.submit.call(form);
});
