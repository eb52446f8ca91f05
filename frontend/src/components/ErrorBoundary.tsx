import { TriangleAlert } from 'lucide-react';
import { Component, type ReactNode } from 'react';
import { Button } from './Button';
import { EmptyState } from './EmptyState';

export class ErrorBoundary extends Component<{ children: ReactNode; fallback?: ReactNode }, { failed: boolean }> {
  override state = { failed: false };

  static getDerivedStateFromError() {
    return { failed: true };
  }

  override render() {
    if (!this.state.failed) return this.props.children;
    if (this.props.fallback) return this.props.fallback;
    const reload = (
      <Button variant="primary" onClick={() => location.reload()}>
        Reload
      </Button>
    );
    return (
      <EmptyState icon={TriangleAlert} title="This screen could not be shown" actions={reload}>
        Your keys and files are not affected. Reload to carry on.
      </EmptyState>
    );
  }
}
