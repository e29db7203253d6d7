'use client';

import dynamic from 'next/dynamic';

// Any route can end in one of these, so every page would otherwise load their scripts.
export const NotFoundPage = dynamic(() => import('./not-found-page').then((page) => page.NotFoundPage));
export const ProblemPage = dynamic(() => import('./problem-page').then((page) => page.ProblemPage));
export const UnseenPage = dynamic(() => import('./unseen-page').then((page) => page.UnseenPage));
