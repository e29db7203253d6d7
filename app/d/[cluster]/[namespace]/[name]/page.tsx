export { DeploymentRoute as default } from '@/app/d/deployment-route';
