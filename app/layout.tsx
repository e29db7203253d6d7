import '@fontsource-variable/inter';
import './globals.css';
import type { ReactNode } from 'react';

// No monitor exists at build time.
export const dynamic = 'force-dynamic';

export default function RootLayout({ children }: { children: ReactNode }): ReactNode {
  return (
    <html lang="en">
      <body>
        <meta name="robots" content="noindex" />
        {children}
      </body>
    </html>
  );
}
