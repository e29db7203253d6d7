export type { App } from './controller/app';
export type { AppOptions, Behaviour, Gate, Step } from './controller/types';
export { type Dashboard, type DashboardOptions, startDashboard } from './dashboard';
export { waitFor } from './host/wait';
export { type Lab, type LabOptions, startLab } from './lab';
