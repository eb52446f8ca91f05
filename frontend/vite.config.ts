import react from '@vitejs/plugin-react';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  plugins: [react()],
  resolve: { alias: { '@wails': '/wailsjs' } },
  build: { target: 'safari16', modulePreload: false, cssCodeSplit: false, chunkSizeWarningLimit: 600 },
  test: { environment: 'jsdom', css: { include: [/tokens/] }, setupFiles: 'src/testSetup.ts', mockReset: true, testTimeout: 30_000 },
});
