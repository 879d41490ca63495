// The terminal emulator, fitted to the page.

const FONT = '"Bardo Mono", "Bardo Symbols", monospace';
const SMALLEST = 6, LARGEST = 32;

// WebGL without a graphics card is slower than a plain canvas.
function hasFastWebgl() {
  const gl = document.createElement("canvas").getContext("webgl2", { failIfMajorPerformanceCaveat: true });
  const info = gl?.getExtension("WEBGL_debug_renderer_info");
  return Boolean(gl) && !/swiftshader|llvmpipe/i.test(info ? gl.getParameter(info.UNMASKED_RENDERER_WEBGL) : "");
}

// A browser that emulates a phone counts the real screen's pixels, and the emulator would then draw too large.
async function ignoreFalsePixelCounts(element) {
  const entry = await new Promise((resolve) => {
    new ResizeObserver(([first], observer) => resolve(first, observer.disconnect())).observe(element);
  });
  const counted = entry.devicePixelContentBoxSize?.[0].inlineSize;
  if (Math.abs(counted - entry.contentRect.width * devicePixelRatio) > 2) {
    delete ResizeObserverEntry.prototype.devicePixelContentBoxSize;
  }
}

// The cell under a pointer or a touch.
export function cellAt(terminal, { clientX, clientY }) {
  const box = terminal.element.querySelector(".xterm-screen").getBoundingClientRect();
  return {
    x: Math.floor(((clientX - box.left) / box.width) * terminal.cols),
    y: Math.floor(((clientY - box.top) / box.height) * terminal.rows),
  };
}

export const covers = ([left, top, width, height], { x, y }) => x >= left && x < left + width && y >= top && y < top + height;

export async function openScreen(element) {
  ignoreFalsePixelCounts(element);
  // The emulator measures its cell once, so the font must be here first.
  const faces = ['1em "Bardo Mono"', 'bold 1em "Bardo Mono"', '1em "Bardo Symbols"'];
  await Promise.allSettled(faces.map((face) => document.fonts.load(face)));
  const { Terminal } = window;
  const { CanvasAddon } = window.CanvasAddon;
  const { FitAddon } = window.FitAddon;
  const { Unicode11Addon } = window.Unicode11Addon;
  const { WebglAddon } = window.WebglAddon;
  const terminal = new Terminal({
    allowProposedApi: true,
    fontFamily: FONT,
    fontSize: Number(localStorage.fontSize) || (Math.min(innerWidth, innerHeight) < 500 ? 10 : 15),
    macOptionClickForcesSelection: true,
    scrollback: 0,
    theme: { background: "#060608", foreground: "#988090", cursor: "#060608", selectionBackground: "#7a506080" },
  });
  const fit = new FitAddon();
  const renderer = hasFastWebgl() ? new WebglAddon() : new CanvasAddon();
  renderer.onContextLoss?.(() => terminal.loadAddon(new CanvasAddon()));
  for (const addon of [fit, renderer, new Unicode11Addon()]) terminal.loadAddon(addon);
  terminal.unicode.activeVersion = "11";
  terminal.open(element);
  fit.fit();
  new ResizeObserver(() => fit.fit()).observe(element);
  // Safari lays its keyboard over the page, where the others shrink the page.
  visualViewport?.addEventListener("resize", () => {
    if (visualViewport.scale === 1) document.body.style.height = `${visualViewport.height}px`;
  });

  function zoom(step) {
    const size = Math.min(Math.max(terminal.options.fontSize + step, SMALLEST), LARGEST);
    localStorage.fontSize = terminal.options.fontSize = size;
    fit.fit();
  }
  return { terminal, zoom };
}
