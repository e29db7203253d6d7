import './activity.test';
