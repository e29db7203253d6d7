/** Without the port, and without a scheme such as `dns:///`. */
export function hostOf(hostPort: string): string {
  return hostPort.replace(/^.*\/|:\d+$/g, '');
}

export function isClusterLocal(hostPort: string): boolean {
  const host = hostOf(hostPort);
  return host !== 'localhost' && (/\.svc(\.|$)/.test(host) || /^[\w-]+(\.[\w-]+)?$/.test(host));
}
