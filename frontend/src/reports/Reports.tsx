import type { custody } from '@wails/go/models';
import { createContext, use, useCallback, useState, type ReactNode } from 'react';
import { MessageDialog, Names, Notice, Untrusted, useToast } from '../components';

type Tell = (done: string, report: custody.Report) => void;

const ReportContext = createContext<Tell | undefined>(undefined);

/** Says that a change is done: in a toast, or in a dialog if it leaves the person something to do. */
export function useReport(): Tell {
  const tell = use(ReportContext);
  if (!tell) throw new Error('useReport needs a ReportProvider');
  return tell;
}

const needsAction = (report: custody.Report) => report.change_upstream.length + report.dropped.length > 0;

export const saysSomething = (report: custody.Report) => needsAction(report) || report.notes.length > 0;

export function ReportProvider({ children }: { children: ReactNode }) {
  const toast = useToast();
  const [waiting, setWaiting] = useState<{ done: string; report: custody.Report }[]>([]);
  const tell = useCallback<Tell>(
    (done, report) => {
      if (needsAction(report)) setWaiting((earlier) => [...earlier, { done, report }]);
      else toast.success(done, report.notes.join(' '));
    },
    [toast],
  );
  const [next] = waiting;
  return (
    <ReportContext value={tell}>
      {children}
      {next && (
        <MessageDialog title={<Untrusted text={next.done} />} onClose={() => setWaiting(waiting.slice(1))}>
          <ReportView report={next.report} />
        </MessageDialog>
      )}
    </ReportContext>
  );
}

function ReportView({ report }: { report: custody.Report }) {
  return (
    <>
      {report.notes.map((note) => (
        <p key={note} className="muted">
          <Untrusted text={note} />
        </p>
      ))}
      {report.change_upstream.length > 0 && (
        <Notice tone="warning" title="Someone else may know these secrets">
          Whoever had access before may have kept them. To shut them out, make new ones at each provider and replace
          them here. Health, in Settings, lists them until then.
          <Names names={report.change_upstream} />
        </Notice>
      )}
      {report.dropped.length > 0 && (
        <Notice title="These secrets were set aside">
          No key of yours opens them. They are kept on this computer, still sealed, and the Secrets tab can restore
          them.
          <Names names={report.dropped} />
        </Notice>
      )}
    </>
  );
}
