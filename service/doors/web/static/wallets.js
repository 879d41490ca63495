// The wallets in this browser: those that announce themselves (EIP-6963), or else the one on `window`.

const announced = new Map();

export function wallets() {
  if (announced.size) return [...announced.values()];
  return window.ethereum ? [{ name: "Wallet", provider: window.ethereum }] : [];
}

export function watchWallets(changed) {
  addEventListener("eip6963:announceProvider", ({ detail }) => {
    announced.set(detail.info.uuid, { name: detail.info.name, provider: detail.provider });
    changed();
  });
  dispatchEvent(new Event("eip6963:requestProvider"));
}

// Wallets often wrap the code that matters in an "internal error".
export function failureOf(error) {
  const cause = error?.data?.originalError ?? error?.data?.cause ?? error?.data;
  const { code, message } = error?.code === -32603 && cause?.message ? cause : (error ?? {});
  return { code: Number.isInteger(code) ? code : String(code), message: String(message ?? error).slice(0, 300) };
}
