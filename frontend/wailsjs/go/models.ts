export namespace adf {
	
	export interface FileInfo {
	    path: string;
	    size: number;
	    authorized: boolean;
	    protection: string;
	}

}

export namespace agent {
	
	export interface Step {
	    did: string;
	    how: string;
	    by: string;
	    at: string;
	}
	export interface Certificate {
	    issuer: string;
	    subject: string;
	    role: string;
	    scope: string;
	    issued_at: string;
	    expires_at: string;
	    validity: string;
	    issued_by: string;
	}
	export interface Attestations {
	    certificates: Certificate[];
	    provenance: Step[];
	}
	
	export interface Slot {
	    holder: string;
	    label: string;
	    name: string;
	}
	export interface Envelope {
	    name: string;
	    state: string;
	    slots: Slot[];
	}
	export interface Details {
	    path: string;
	    name: string;
	    description: string;
	    did: string;
	    did_history: string[];
	    owner_did: string;
	    schema_version: number;
	    envelopes: Envelope[];
	    share_password: boolean;
	    credentials_locked: boolean;
	    local_lock: boolean;
	    weak_lock: boolean;
	    read_only: boolean;
	    new_key_costs: string[];
	    holders: custody.KeyHolder[];
	    findings: reach.Finding[];
	    instructions: string;
	    instructions_changed: boolean;
	}
	
	export interface Grant {
	    kind: string;
	    value: string;
	    secret: string;
	    methods?: string;
	    path?: string;
	}
	export interface Imported {
	    name: string;
	    change: string;
	    host: string;
	    tied: boolean;
	    remark: string;
	}
	export interface Leak {
	    what: string;
	    where: string;
	    history: boolean;
	}
	export interface PeerStatement {
	    subject: string;
	    role: string;
	    scope: string;
	    expires: string;
	}
	export interface Permissions {
	    mode: string;
	    run_tokens: number;
	    day_tokens: number;
	    grants: Grant[];
	}
	export interface Privacy {
	    state: string;
	    workspace: boolean;
	    converting: boolean;
	    inherited: boolean;
	    escrow: boolean;
	    phrase: boolean;
	    relays: string[];
	    relay_keys: Record<string, string>;
	}
	export interface ReadablePart {
	    title: string;
	    rows: number;
	    history: boolean;
	}
	export interface Secret {
	    name: string;
	    code_access: boolean;
	    state: string;
	    never_for_code: boolean;
	}
	export interface SecretDetails {
	    name: string;
	    code_access: boolean;
	    state: string;
	    never_for_code: boolean;
	    expires?: string;
	    expiry: string;
	    note: string;
	    last_used?: string;
	    hosts: string[];
	    ties: string[];
	}
	export interface Switch {
	    path: string;
	    title: string;
	    description: string;
	    on: boolean;
	    widens: boolean;
	}
	export interface Security {
	    message_level: number;
	    switches: Switch[];
	}
	export interface SharePlan {
	    secrets: string[];
	    left_out: string[];
	    readable: ReadablePart[];
	    private: string;
	    leaks: Leak[];
	}
	
	
	
	export interface Unsealed {
	    turns: number;
	    messages: number;
	    files: number;
	    records: number;
	    binary_files: number;
	    text: string;
	}

}

export namespace app {
	
	export interface Added {
	    outcome: setup.Outcome;
	    files: number;
	    left_out: string[];
	}
	export interface Audience {
	    visibility: string;
	    allowed: string[];
	    blocked: string[];
	}
	export interface AgentView {
	    details: agent.Details;
	    secrets: agent.Secret[];
	    security: agent.Security;
	    privacy: agent.Privacy;
	    audience: Audience;
	    attestations: agent.Attestations;
	    dropped: string[];
	    upkeep: custody.Report;
	}
	export interface AllSecrets {
	    secrets: fleet.NamedHoldings[];
	    problems: fleet.Problem[];
	}
	export interface Answers {
	    review_token: string;
	    share_password: string;
	    lock_password: string;
	    copy_to: string;
	    keep_key: boolean;
	    keep_did: boolean;
	    keep_autostart: boolean;
	    keep_authorized: boolean;
	}
	
	export interface Authority {
	    passphrase: string;
	    drop_unopened: boolean;
	}
	export interface BackupState {
	    status: backup.Status;
	    summary: string;
	    running: boolean;
	}
	export interface Failure {
	    kind: string;
	    code: string;
	    message: string;
	    hint: string;
	    cure?: fault.Cure;
	}
	export interface Wait {
	    text: string;
	    until: number;
	}
	export interface Turn {
	    path: string;
	    version: number;
	    running: boolean;
	    words: string;
	    entries: runner.Entry[];
	    questions: gate.Question[];
	    notices: string[];
	    wait?: Wait;
	    output: string;
	    stopped: boolean;
	    failure?: Failure;
	}
	export interface Chat {
	    overview: runner.Overview;
	    history: runner.Conversation;
	    turn: Turn;
	}
	export interface Editing {
	    document: setup.Document;
	    draft?: setup.Draft;
	}
	export interface Event {
	    time: string;
	    level: string;
	    origin: string;
	    kind: string;
	    message: string;
	    seal: string;
	}
	export interface Exported {
	    path: string;
	    report: custody.Report;
	}
	
	export interface FileText {
	    text: string;
	    digest: string;
	    appended: string;
	}
	export interface StoreChoice {
	    kind: string;
	    password: string;
	}
	export interface ImportRequest {
	    phrase: string;
	    key_store: StoreChoice;
	    leave_phrases: boolean;
	    set_aside_settings: boolean;
	}
	export interface KeyStore {
	    kind: string;
	    warning: string;
	    needs: string;
	    asks_password: boolean;
	}
	export interface Launch {
	    identity?: profile.Summary;
	    needs_password: boolean;
	    studio_found: boolean;
	    user_folder: string;
	}
	export interface MergeRequest {
	    path: string;
	    other: string;
	    choices: Record<string, string>;
	    lock_passwords: string[];
	    passphrases: string[];
	}
	export interface Overview {
	    agents: fleet.Entry[];
	    health: fleet.Concern[];
	}
	export interface PrivateRequest {
	    passphrase: string;
	    escrow: string;
	    phrase: boolean;
	    workspace: boolean;
	}
	export interface Receiving {
	    on: boolean;
	    listener: profile.Listener;
	    outward: boolean;
	    card: string;
	    synced?: Failure;
	    problem?: Failure;
	}
	export interface RelayState {
	    has_key: boolean;
	    key: string;
	    on: boolean;
	    address: string;
	    status: relay.Status;
	    failure?: Failure;
	}
	export interface RestorePlan {
	    left_behind: profile.LeftKey[];
	    needs_store: boolean;
	}
	export interface RestoreRequest {
	    path: string;
	    folder: string;
	    phrase: string;
	    key_store: StoreChoice;
	    shut_out?: string[];
	}
	export interface Revealed {
	    value: string;
	    warning: string;
	}
	export interface Sample {
	    path: string;
	    password: string;
	}
	export interface ScreenGrant {
	    screen: string;
	    no_real?: Failure;
	}
	export interface ShareRequest {
	    password: string;
	    card: string;
	    no_secrets: boolean;
	    only: string[];
	    no_history: boolean;
	    with_private: boolean;
	}
	export interface SharedFolder {
	    id: string;
	    address: string;
	    share: relay.Share;
	    status: relay.Status;
	    warnings: string[];
	    failure?: Failure;
	}
	
	export interface Transfer {
	    place: string;
	    program: string;
	    anew: boolean;
	    choices: Record<string, string>;
	    lock_passwords: string[];
	    passphrases: string[];
	}
	
	export interface VoiceRequest {
	    url: string;
	    api_key: string;
	    api_secret: string;
	    max_seconds: number;
	    video: boolean;
	    new_worker_key: boolean;
	}
	
	export interface WorkspaceChoice {
	    kind: string;
	    folder: string;
	    read_only: boolean;
	    shell: boolean;
	}
	export interface WrapRequest {
	    passphrase?: string;
	    escrow?: string;
	    add_phrase?: boolean;
	    remove_phrase?: boolean;
	    remove_escrow?: boolean;
	    bind_relay?: string;
	    unbind_relay?: string;
	    keep_key?: boolean;
	    relay_passphrase?: string;
	}

}

export namespace backup {
	
	export interface Contents {
	    path: string;
	    created_at: string;
	    owner_did: string;
	    size: number;
	    agents: number;
	    workspaces: number;
	    left_out: fleet.Problem[];
	    access?: custody.KeyHolder[];
	}
	export interface Made {
	    path: string;
	    created_at: string;
	    owner_did: string;
	    size: number;
	    agents: number;
	    workspaces: number;
	    left_out: fleet.Problem[];
	    access?: custody.KeyHolder[];
	    notes: string[];
	}
	export interface RestoredFile {
	    path: string;
	    renamed: boolean;
	    already_there: boolean;
	}
	export interface Outcome {
	    backup: Contents;
	    folder: string;
	    tracked: boolean;
	    agents: RestoredFile[];
	    workspaces: RestoredFile[];
	    settings: profile.Adopted;
	    notes: string[];
	}
	
	export interface Status {
	    last_path: string;
	    last_at: string;
	    age: string;
	    agents: number;
	    folder: string;
	    folder_away: boolean;
	    keep: number;
	    trouble: string;
	}

}

export namespace checklist {
	
	export interface Finding {
	    status: string;
	    problem: string;
	    cure: string;
	    hint: string;
	    path: string;
	    action: string;
	}
	export interface Check {
	    id: string;
	    title: string;
	    status: string;
	    findings: Finding[];
	}
	
	export interface Report {
	    public_mode: boolean;
	    safe: boolean;
	    checks: Check[];
	}

}

export namespace claim {
	
	export interface Envelopes {
	    identity: string;
	    credentials: string;
	}
	export interface Inspection {
	    path: string;
	    name: string;
	    description: string;
	    instructions: string;
	    did?: string;
	    did_history: string[];
	    owner_did?: string;
	    owner_verified: boolean;
	    scenario: string;
	    needs_review: boolean;
	    needs_claim: boolean;
	    local_lock: boolean;
	    private: boolean;
	    envelopes: Envelopes;
	    secrets: string[];
	    findings: reach.Finding[];
	    changes: reach.Finding[];
	    ancestry: string;
	    schema_version: number;
	    notes: string[];
	    instructions_changed: boolean;
	    read_only: boolean;
	    needs_lock_password: boolean;
	    takes_share_password: boolean;
	    may_keep_did: boolean;
	    leaked_phrase: boolean;
	    will_drop: string[];
	    new_key_costs: string[];
	    autostart: boolean;
	    authorized_files: string[];
	    review_token: string;
	}
	export interface Result {
	    path: string;
	    did: string;
	    credentials_locked: boolean;
	    change_upstream: string[];
	    dropped: string[];
	    notes: string[];
	}

}

export namespace config {
	
	export interface Sandbox {
	    hosts: string[];
	    folders: string[];
	    reads: string[];
	    exposed: string[];
	}

}

export namespace copies {
	
	export interface Shown {
	    state: string;
	    changed_at?: number;
	    text?: string;
	}
	export interface Difference {
	    id?: string;
	    subject: string;
	    text: string;
	    outcome: string;
	    ours: Shown;
	    theirs: Shown;
	}
	export interface Result {
	    changes: Difference[];
	    conflicts: Difference[];
	    written: boolean;
	    change_upstream: string[];
	    dropped: string[];
	    notes: string[];
	}

}

export namespace custody {
	
	export interface KeyHolder {
	    name: string;
	    key: string;
	    fingerprint: string;
	    can_sign: boolean;
	    since: string;
	    all_agents: boolean;
	}
	export interface Place {
	    place: string;
	    reached_at: string;
	    behind: boolean;
	    old_key: boolean;
	    problem?: string;
	}
	export interface Report {
	    change_upstream: string[];
	    dropped: string[];
	    notes: string[];
	}

}

export namespace deploy {
	
	export interface Result {
	    place: string;
	    created: boolean;
	    changes: copies.Difference[];
	    conflicts: copies.Difference[];
	    written: boolean;
	    change_upstream: string[];
	    dropped: string[];
	    notes: string[];
	    bytes_sent: number;
	    bytes_received: number;
	}

}

export namespace fault {
	
	export interface Cure {
	    goal: string;
	    action: string;
	    arguments?: string;
	    next?: Cure;
	}

}

export namespace fleet {
	
	export interface Affected {
	    path: string;
	    name: string;
	    detail: string;
	    secret?: string;
	}
	export interface Concern {
	    kind: string;
	    title: string;
	    advice: string;
	    files: Affected[];
	}
	export interface Daemon {
	    key: string;
	    fingerprint: string;
	    name: string;
	    elsewhere?: boolean;
	}
	export interface Problem {
	    path: string;
	    message: string;
	    hint: string;
	    cure?: fault.Cure;
	}
	export interface Unchecked {
	    path: string;
	    name: string;
	    reason: string;
	    gone: boolean;
	}
	export interface Drilled {
	    path: string;
	    name: string;
	    verdict: string;
	    reason: string;
	    repairable: boolean;
	}
	export interface Drill {
	    owner_did: string;
	    current: boolean;
	    passed: boolean;
	    agents: Drilled[];
	    unchecked: Unchecked[];
	    problems: Problem[];
	}
	
	export interface Entry {
	    path: string;
	    name: string;
	    did?: string;
	    parent_path?: string;
	    duplicate: boolean;
	    needs_review: boolean;
	    status: string;
	    tracked: boolean;
	    orphan: boolean;
	    in_cycle: boolean;
	    plain_keys: boolean;
	    share_password: boolean;
	    weak_lock: boolean;
	    unreached: boolean;
	    other_daemons?: string[];
	}
	export interface Exposed {
	    path: string;
	    name: string;
	    secret: string;
	    reason: string;
	    signing_key?: boolean;
	}
	export interface Unreached {
	    path: string;
	    name: string;
	    owner_did: string;
	    reason: string;
	    secrets: string[];
	    gone: boolean;
	}
	export interface Updated {
	    path: string;
	    name: string;
	    change_upstream: string[];
	    dropped: string[];
	    notes: string[];
	}
	export interface Handover {
	    owner_did: string;
	    updated: Updated[];
	    unreached: Unreached[];
	    problems: Problem[];
	    exposed: Exposed[];
	}
	export interface HeldAgent {
	    path: string;
	    name: string;
	    did: string;
	    can_sign: boolean;
	}
	export interface Holder {
	    path: string;
	    name: string;
	    group: number;
	}
	export interface Holdings {
	    holders: Holder[];
	    groups: number;
	    spares: string[];
	}
	export interface ImportPreview {
	    owner_did: string;
	    replaces: string;
	    known: number;
	    opens: number;
	}
	export interface KeyHolder {
	    name: string;
	    key: string;
	    fingerprint: string;
	    can_sign: boolean;
	    since: string;
	    all_agents: boolean;
	    agents: HeldAgent[];
	}
	export interface NamedHoldings {
	    name: string;
	    holders: Holder[];
	    groups: number;
	    spares: string[];
	}
	export interface Outcome {
	    updated: Updated[];
	    problems: Problem[];
	}
	export interface OwnAgent {
	    path: string;
	    name: string;
	    findings: reach.Finding[];
	    new_key_costs: string[];
	    review_token: string;
	}
	
	export interface StudioDaemon {
	    key: string;
	    fingerprint: string;
	}
	export interface Studio {
	    path: string;
	    owner_did: string;
	    folders: string[];
	    daemons: StudioDaemon[];
	    offered: boolean;
	}
	
	
	

}

export namespace gate {
	
	export interface Question {
	    id: string;
	    tool: string;
	    caller: string;
	    arguments: string;
	    reasons: string[];
	    diff?: string;
	    may_grant: boolean;
	    scope?: string;
	    expires: string;
	    in_person?: boolean;
	    voice_sample?: receipt.Sample;
	}

}

export namespace mcpclient {
	
	export interface Key {
	    name: string;
	    secret: string;
	    file: boolean;
	}
	export interface Need {
	    text: string;
	    cure: fault.Cure;
	    folder?: string;
	    tie?: string;
	    expose?: string;
	}

}

export namespace mcpsetup {
	
	export interface Choices {
	    only: string[];
	    replace: boolean;
	    values: Record<string, string>;
	    sandbox: string;
	    token: string;
	}
	export interface Tie {
	    variable: string;
	    host: string;
	}
	export interface Confinement {
	    sandbox: string;
	    allow: config.Sandbox;
	    ties: Tie[];
	    withdraw: boolean;
	    exact: boolean;
	}
	export interface Found {
	    client: string;
	    path: string;
	    servers: number;
	}
	export interface Sandboxed {
	    hosts: string[];
	    folders: string[];
	    reads: string[];
	    exposed: string[];
	    keys: mcpclient.Key[];
	    ties: Tie[];
	    needs: mcpclient.Need[];
	    refused: string[];
	}
	export interface Imported {
	    name: string;
	    command: string;
	    url: string;
	    approved: boolean;
	    signed_in: boolean;
	    secrets: string[];
	    missing: string[];
	    plain_keys: number;
	    problem: string;
	    sandbox?: Sandboxed;
	    from: string;
	    outcome: string;
	    notes: string[];
	}
	export interface Listed {
	    name: string;
	    command: string;
	    url: string;
	    approved: boolean;
	    signed_in: boolean;
	    secrets: string[];
	    missing: string[];
	    plain_keys: number;
	    problem: string;
	    sandbox?: Sandboxed;
	}
	export interface Result {
	    servers: Imported[];
	    token: string;
	    change_upstream: string[];
	    dropped: string[];
	    notes: string[];
	}
	
	
	export interface Variable {
	    name: string;
	    secret: string;
	    value: string;
	    sealed: boolean;
	}
	export interface Typed {
	    name: string;
	    words: string[];
	    url: string;
	    variables: Variable[];
	    replace: boolean;
	    confinement: Confinement;
	}

}

export namespace mesh {
	
	export interface Found {
	    handle: string;
	    description: string;
	    did: string;
	    card_verified: boolean;
	    owner_attested: boolean;
	    attested_owner_did?: string;
	    address: string;
	}
	export interface Item {
	    id: string;
	    message_id: string;
	    time: string;
	    status: string;
	    from: string;
	    claimed_name: string;
	    to: string;
	    address: string;
	    subject: string;
	    content: string;
	    verified: boolean;
	    encrypted: boolean;
	    claimed_owner?: string;
	    inherited: boolean;
	    seal?: string;
	}
	export interface Letter {
	    to: string;
	    address: string;
	    subject: string;
	    text: string;
	    reply_to: string;
	}
	export interface Page {
	    items: Item[];
	    older: string;
	}
	export interface Sent {
	    id: string;
	    message_id: string;
	    to: string;
	    address: string;
	    signed: boolean;
	    encrypted: boolean;
	    reply_address: string;
	}

}

export namespace pack {
	
	export interface Change {
	    path: string;
	    action: string;
	    size: number;
	    edited: boolean;
	    protected: boolean;
	    runs: boolean;
	    was_authorized: boolean;
	    before: string;
	}
	export interface Consent {
	    token: string;
	    new_signer: boolean;
	    downgrade: boolean;
	    overwrite_edits: boolean;
	}
	export interface Installed {
	    package: string;
	    version: string;
	    developer: string;
	    key: string;
	    installed_at: string;
	    folder: string;
	    files: Record<string, string>;
	    trust: string;
	    damaged: boolean;
	}
	export interface Entry {
	    path: string;
	    size: number;
	    used: boolean;
	}
	export interface Object {
	    id: string;
	    type: string;
	    path: string;
	    unusable: string;
	}
	export interface Preview {
	    package: string;
	    version: string;
	    description: string;
	    developer: string;
	    key: string;
	    digest: string;
	    objects: Object[];
	    entries: Entry[];
	    dependencies: string[];
	    trust: string;
	    pinned_key: string;
	    installed_version: string;
	    installed_key: string;
	    downgrade_from: string;
	    changes: Change[];
	    token: string;
	}
	export interface Removal {
	    package: string;
	    version: string;
	    changes: Change[];
	    token: string;
	}

}

export namespace profile {
	
	export interface Adopted {
	    providers: string[];
	    publisher_key: boolean;
	    daemons: string[];
	}
	export interface FormerSummary {
	    did: string;
	    replaced_at: string;
	    phrase_kept: boolean;
	    leaked: boolean;
	}
	export interface LeftKey {
	    role: string;
	    of: string;
	    text: string;
	    key_store: string;
	    key_store_text: string;
	}
	export interface Listener {
	    address: string;
	    tlsCert: string;
	    tlsKey: string;
	    trustedProxy: string;
	    publicUrl: string;
	    gatewayAgent: string;
	    gatewaySecret: string;
	}
	export interface Pin {
	    package: string;
	    key: string;
	    developer: string;
	    version: string;
	    pinned_at: string;
	}
	export interface Refusal {
	    time: string;
	    origin: string;
	    program: string;
	}
	export interface SecretUse {
	    time: string;
	    name: string;
	    purpose: string;
	    destination: string;
	    times?: number;
	}
	export interface Spending {
	    run: number;
	    today: number;
	}
	export interface Summary {
	    owner_did: string;
	    runtime_did: string;
	    delegation_valid: boolean;
	    backed_up: boolean;
	    key_store: string;
	    key_store_text: string;
	    key_store_warning: string;
	    former_owners: FormerSummary[];
	    left_behind: LeftKey[];
	}
	export interface VoiceSession {
	    session_id: string;
	    agent: string;
	    room: string;
	    connected: boolean;
	    began: string;
	    ends: string;
	}

}

export namespace reach {
	
	export interface Finding {
	    severity: string;
	    text: string;
	    detail?: string;
	    file?: string;
	}

}

export namespace receipt {
	
	export interface Sample {
	    sha256: string;
	    origin: string;
	    name: string;
	}

}

export namespace relay {
	
	export interface Share {
	    agent: string;
	    folder: string;
	    read_only: boolean;
	    shell: boolean;
	    screen: boolean;
	}
	export interface ShareStatus {
	    agent: string;
	    folder: string;
	    read_only: boolean;
	    shell: boolean;
	    screen: boolean;
	    problem: string;
	}
	export interface Status {
	    connected: boolean;
	    unlocked: number;
	    problem: string;
	    shares?: ShareStatus[];
	}

}

export namespace runner {
	
	export interface Entry {
	    kind: string;
	    time: string;
	    text: string;
	    tool: string;
	    result: string;
	    failed: boolean;
	    image?: string;
	    file?: string;
	    not_run?: boolean;
	    ending?: string;
	    seal?: string;
	    row?: number;
	}
	export interface Conversation {
	    entries: Entry[];
	    cut: boolean;
	    older?: number;
	    unanswered?: string;
	}
	
	export interface MediaGrant {
	    kind: string;
	    provider: string;
	    origin: string;
	    model: string;
	    voice?: string;
	    voice_samples?: boolean;
	    problem: string;
	}
	export interface MediaStatus {
	    grants: MediaGrant[];
	    voice_samples: receipt.Sample[];
	}
	export interface ModelList {
	    models: string[];
	    warnings: string[];
	}
	export interface Overview {
	    provider: string;
	    model: string;
	    key_from: string;
	    own_providers: string[];
	    problem: string;
	    hint: string;
	    cure?: fault.Cure;
	    not_run: string[];
	    unapproved_commands: string[];
	    permissions: agent.Permissions;
	    privacy: agent.Privacy;
	    running: boolean;
	    tokens?: profile.Spending;
	}
	export interface Provider {
	    id: string;
	    type: string;
	    base_url: string;
	    default_model: string;
	    has_key: boolean;
	}
	export interface ShownFile {
	    kind: string;
	    type: string;
	    content: string;
	}
	export interface TestedServer {
	    tools: string[];
	    protocol: string;
	    log: string;
	    hindrance?: mcpclient.Need;
	}

}

export namespace secret {
	
	export interface Hidden_string_ {
	
	}

}

export namespace setup {
	
	export interface Document {
	    path: string;
	    text: string;
	    version: string;
	    authorized: boolean;
	    unverified: boolean;
	    placeholder: boolean;
	}
	export interface Draft {
	    path: string;
	    text: string;
	    version: string;
	    authorize: boolean;
	}
	export interface Filter {
	    point: string;
	    lambda: string;
	    file: string;
	    problem: string;
	}
	export interface Outcome {
	    concerns: string[];
	    report: custody.Report;
	    version: string;
	}
	export interface Tool {
	    name: string;
	    group: string;
	    does: string;
	    enabled: boolean;
	    restricted: boolean;
	    code_only: boolean;
	    runs: boolean;
	}
	export interface ToolChange {
	    enabled?: boolean;
	    restricted?: boolean;
	}
	export interface Unsaved {
	    did: string;
	    agent: string;
	    path: string;
	}

}

export namespace strength {
	
	export interface Rating {
	    score: number;
	    text: string;
	    allowed: boolean;
	    studio_warning?: string;
	}

}

export namespace timers {
	
	export interface Schedule {
	    mode: string;
	    at?: number;
	    every_ms?: number;
	    cron?: string;
	    start_at?: number;
	    end_at?: number;
	    max_runs?: number;
	}
	export interface Entry {
	    id: number;
	    words: string;
	    schedule: Schedule;
	    next?: string;
	    last_fired?: string;
	    runs: number;
	    wakes: boolean;
	    code: string;
	    note: string;
	    locked: boolean;
	    expired: boolean;
	    obstacle: string;
	}
	export interface Failure {
	    subject: string;
	    title: string;
	    time: string;
	    problem: string;
	    retry?: string;
	}
	export interface Listing {
	    timers: Entry[];
	    held: string;
	    resumable: boolean;
	    failures: Failure[];
	}
	
	export interface Typed {
	    at: string;
	    in: string;
	    every: string;
	    cron: string;
	    until: string;
	    runs: number;
	    note: string;
	    code: string;
	    also_wake: boolean;
	    locked: boolean;
	}

}

export namespace voice {
	
	export interface Status {
	    url: string;
	    api_key: string;
	    max_seconds: number;
	    video: boolean;
	    has_secret: boolean;
	    sessions: profile.VoiceSession[];
	}

}

export namespace workspace {
	
	export interface FileChange {
	    path: string;
	    change: string;
	    stays?: string;
	}
	export interface Changes {
	    id: string;
	    time: string;
	    files: FileChange[];
	    more: number;
	    git: string;
	    unwatched: string;
	    undone: boolean;
	}
	
	export interface Status {
	    kind: string;
	    folder: string;
	    read_only: boolean;
	    shell: boolean;
	    encrypted: boolean;
	    converting: boolean;
	    screen: string;
	    allowed: string[];
	    secrets: string[];
	    elsewhere: number;
	}
	export interface Undone {
	    restored: number;
	    left: FileChange[];
	    more: number;
	    git: string;
	}

}

