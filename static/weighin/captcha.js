// The consent page's bot check. One that fails or is slow is not waited for: it counts as not checked.
const field = document.querySelector("[data-puzzle], [data-site-key]");
const PATIENCE_MS = 10_000;
const bytes = (hex) => hex.match(/../g).map((pair) => parseInt(pair, 16));
const hex = (buffer) => Array.from(new Uint8Array(buffer), (byte) => byte.toString(16).padStart(2, "0")).join("");

// ALTCHA's proof of work, version 2: find the counter whose derived key has the given prefix.
async function solve(challenge) {
  const { nonce, salt, cost, keyLength, keyPrefix } = challenge.parameters;
  const password = new Uint8Array([...bytes(nonce), 0, 0, 0, 0]);
  const recipe = { name: "PBKDF2", hash: "SHA-256", salt: new Uint8Array(bytes(salt)), iterations: cost };
  for (let counter = 0; ; counter++) {
    new DataView(password.buffer).setUint32(password.length - 4, counter);
    const key = await crypto.subtle.importKey("raw", password, "PBKDF2", false, ["deriveBits"]);
    const derivedKey = hex(await crypto.subtle.deriveBits(recipe, key, keyLength * 8));
    if (derivedKey.startsWith(keyPrefix)) return btoa(JSON.stringify({ challenge, solution: { counter, derivedKey } }));
  }
}

// The puzzle is solved while they read. A reCAPTCHA token lasts two minutes, so it is fetched last.
const solution = field.dataset.puzzle && solve(JSON.parse(field.dataset.puzzle)).catch(() => "");
const proof = async () => solution || grecaptcha.execute(field.dataset.siteKey, { action: "consent" });

field.form.addEventListener("submit", async (event) => {
  if (new FormData(field.form).get("consent") !== "yes") return;
  event.preventDefault();
  const patience = new Promise((resolve) => setTimeout(resolve, PATIENCE_MS, ""));
  field.value = await Promise.race([proof(), patience]).catch(() => "");
  HTMLFormElement.prototype.submit.call(field.form);
});
