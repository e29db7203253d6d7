import { readFile } from 'node:fs/promises';
import type { OutgoingHttpHeaders } from 'node:http';
import type { RequestOptions } from 'node:https';
import { KubeConfig } from '@kubernetes/client-node';
import { ExecPlugin } from './exec-plugin';
import { Failure } from './failure';
import type { Target } from './kubeconfig';

/** Turns a kubeconfig's cluster and user into options for one request. */
export class Credentials {
  private readonly config = new KubeConfig();
  private readonly plugin: ExecPlugin | null;

  constructor(
    private readonly target: Target,
    signal: AbortSignal,
  ) {
    const { cluster, user, server } = target;
    // As in kubectl, a token makes the plugin needless.
    this.plugin = user.exec && !user.token && !user.tokenFile ? new ExecPlugin(user.exec, target, signal) : null;
    this.config.loadFromClusterAndUser(
      {
        name: 'cluster',
        server,
        caFile: cluster['certificate-authority'] ?? undefined,
        caData: cluster['certificate-authority-data'] ?? undefined,
        tlsServerName: cluster['tls-server-name'] ?? undefined,
        // kubectl leaves names to a SOCKS proxy; the library does so only for socks5h.
        proxyUrl: cluster['proxy-url']?.replace(/^socks5:/, 'socks5h:'),
        // The library refuses plain HTTP, as `kubectl proxy` serves it, without this.
        skipTLSVerify: cluster['insecure-skip-tls-verify'] === true || server.startsWith('http:'),
      },
      {
        name: 'user',
        certFile: user['client-certificate'] ?? undefined,
        certData: user['client-certificate-data'] ?? undefined,
        keyFile: user['client-key'] ?? undefined,
        keyData: user['client-key-data'] ?? undefined,
        username: user.username ?? undefined,
        password: user.password ?? undefined,
        authProvider: user['auth-provider'],
      },
    );
  }

  async requestOptions(): Promise<RequestOptions> {
    const { user } = this.target;
    try {
      const issued = await this.plugin?.credential();
      // Read each time, because the kubelet rotates it.
      const token = issued?.token ?? (user.tokenFile ? await readFile(user.tokenFile, 'utf8') : user.token);
      const headers: OutgoingHttpHeaders = { Accept: 'application/json', 'User-Agent': 'rollcall' };
      if (token) headers.Authorization = `Bearer ${token.trim()}`;
      if (user.as) headers['Impersonate-User'] = user.as;
      if (user['as-uid']) headers['Impersonate-Uid'] = user['as-uid'];
      if (user['as-groups']?.length) headers['Impersonate-Group'] = user['as-groups'];
      for (const [key, values] of Object.entries(user['as-user-extra'] ?? {})) {
        headers[`Impersonate-Extra-${encodeURIComponent(key)}`] = values;
      }
      const options = {
        headers,
        cert: issued?.clientCertificateData ?? undefined,
        key: issued?.clientKeyData ?? undefined,
      };
      await this.config.applyToHTTPSOptions(options);
      return options;
    } catch (error) {
      if (error instanceof Failure) throw error;
      // Only a file's name is safe to repeat: an auth provider's error can quote tokens.
      const { path } = error as NodeJS.ErrnoException;
      throw new Failure('credentials', path ? `Cannot read ${path}` : "The kubeconfig's user gave no credentials");
    }
  }

  refused(): void {
    this.plugin?.refused();
  }
}
