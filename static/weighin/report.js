// Makes each figure's downloads from the page itself, so a report sent on its own still has them.
async function asPng(svg) {
  const image = new Image();
  image.src = URL.createObjectURL(svg);
  await image.decode();
  const canvas = new OffscreenCanvas(3 * image.width, 3 * image.height);
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}

for (const link of document.querySelectorAll("figure a[download]")) {
  link.addEventListener("click", async (event) => {
    event.preventDefault();
    const markup = new XMLSerializer().serializeToString(link.closest("figure").querySelector("svg"));
    const svg = new Blob([markup], { type: "image/svg+xml" });
    const file = link.download.endsWith(".png") ? await asPng(svg) : svg;
    Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: link.download }).click();
  });
}
